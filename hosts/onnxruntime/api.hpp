#pragma once

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <exception>
#include <vector>

#include "support/error.hpp"

// ONNX Runtime's C API, and how errors cross it in both directions.
namespace clfuse::ort {

// The oldest that has all that the provider calls.
inline constexpr uint32_t kApiVersion = 24;
inline constexpr const char* kProviderName = "ClFuseExecutionProvider";

// Called once the library is registered, before any of the rest.
void SetApi(const OrtApi& api);
const OrtApi& Api();
inline const OrtEpApi& EpApi() { return *Api().GetEpApi(); }

// Throws an Error with the message of `status`, if there is one.
void Check(OrtStatus* status);

// What a function of the API leaves in its last argument.
template <typename Result, typename... Args>
Result Ask(auto function, Args... args) {
  Result result{};
  Check(function(args..., &result));
  return result;
}

// A list that the API gives through two functions, one for its length and one for its items.
template <typename Item>
std::vector<Item> AskList(auto length, auto items, const auto* owner) {
  std::vector<Item> list(Ask<size_t>(length, owner));
  if (!list.empty()) Check(items(owner, list.data(), list.size()));
  return list;
}

// Runs the body of a callback, and turns what it throws into a status.
//
// Python answers ORT_EP_FAIL by moving the session to the CPU for good, which a bad input must not cause.
OrtStatus* Guarded(const auto& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Unsupported& error) {
    return Api().CreateStatus(ORT_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return Api().CreateStatus(ORT_EP_FAIL, error.what());
  } catch (...) {
    return Api().CreateStatus(ORT_EP_FAIL, "the OpenCL driver threw an unknown exception");
  }
}

}  // namespace clfuse::ort
