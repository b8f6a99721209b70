#include "hosts/onnxruntime/factory.hpp"

// The two functions that ONNX Runtime looks up.
extern "C" {

__attribute__((visibility("default"))) OrtStatus* CreateEpFactories(const char* /*registered_name*/,
                                                                    const OrtApiBase* base,
                                                                    const OrtLogger* /*logger*/,
                                                                    OrtEpFactory** factories, size_t capacity,
                                                                    size_t* count) {
  const OrtApi* api = base->GetApi(clfuse::ort::kApiVersion);
  if (api == nullptr)
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "clfuse needs ONNX Runtime 1.24.4 or later");
  clfuse::ort::SetApi(*api);
  return clfuse::ort::Guarded([&] {
    if (capacity == 0) clfuse::Fail("there is no room for a factory");
    factories[0] = &clfuse::ort::TheFactory();
    *count = 1;
  });
}

// The factory stays, since sessions that outlive the registration still call through it.
__attribute__((visibility("default"))) OrtStatus* ReleaseEpFactory(OrtEpFactory* /*factory*/) {
  return nullptr;
}
}
