#include "memory/armnn/bindings.hpp"

#include "support/log.hpp"

namespace clfuse {
namespace {

TensorHandle* OwnHandle(armnn::ITensorHandle* handle) {
  auto* own = dynamic_cast<TensorHandle*>(handle);
  if (own == nullptr) Fail("a subgraph was given a tensor that another backend allocated");
  return own;
}

}  // namespace

Bindings::Bindings(Handles inputs, Handles outputs) : input_count_(inputs.size()) {
  for (armnn::ITensorHandle* handle : inputs) handles_.push_back(OwnHandle(handle));
  for (armnn::ITensorHandle* handle : outputs) handles_.push_back(OwnHandle(handle));
  buffers_.resize(handles_.size());
}

void Bindings::ReplaceInput(size_t slot, armnn::ITensorHandle* handle) {
  handles_.at(slot) = OwnHandle(handle);
}

void Bindings::BeginRun() {
  for (size_t i = 0; i < handles_.size(); ++i) {
    const DeviceAccess access = i < input_count_ ? DeviceAccess::kRead : DeviceAccess::kWrite;
    buffers_[i] = &handles_[i]->BeginRun(access, std::span(handles_).first(i));
  }
}

void Bindings::AbandonRun() {
  for (TensorHandle* handle : handles_) {
    try {
      handle->EndRun();
    } catch (const Error& error) {
      Log(LogLevel::kInfo, "after a failed run: {}", error.what());
    }
  }
}

}  // namespace clfuse
