// Opens the libraries that the CMake package names, as their hosts would.
#include <dlfcn.h>

#include <cstdio>

static bool Exports(const char* path, const char* symbol) {
  void* const library = dlopen(path, RTLD_NOW);
  std::puts(library != nullptr ? path : dlerror());
  return library != nullptr && dlsym(library, symbol) != nullptr;
}

int main() {
  const bool are_whole = Exports(CLFUSE_ONNXRUNTIME_PROVIDER, "CreateEpFactories") &&
                         Exports(CLFUSE_LITERT_DELEGATE, "tflite_plugin_create_delegate");
  return are_whole ? 0 : 1;
}
