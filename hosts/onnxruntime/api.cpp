#include "hosts/onnxruntime/api.hpp"

#include <atomic>
#include <string>

namespace clfuse::ort {
namespace {

std::atomic<const OrtApi*> the_api = nullptr;

}  // namespace

void SetApi(const OrtApi& api) { the_api = &api; }
const OrtApi& Api() { return *the_api; }

void Check(OrtStatus* status) {
  if (status == nullptr) return;
  const std::string message = Api().GetErrorMessage(status);
  Api().ReleaseStatus(status);
  throw Error(message);
}

}  // namespace clfuse::ort
