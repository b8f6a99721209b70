// Stands in for libmali.so: a driver that the ICD loader does not list, and that exports OpenCL itself. Its
// platform is the test driver's. The other functions are the loader's, which follow each object to its
// driver.
#include <dlfcn.h>

#include <cstdint>

extern "C" __attribute__((visibility("default"))) int32_t clGetPlatformIDs(uint32_t capacity,
                                                                           void** platforms,
                                                                           uint32_t* count) {
  void* const driver = dlopen(CLFUSE_TEST_DRIVER_PATH, RTLD_NOW);
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  return reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"))(capacity, platforms,
                                                                                       count);
}
