#pragma once

#include <span>
#include <vector>

#include "memory/armnn/tensor_handle.hpp"

namespace clfuse {

// The tensors of one subgraph, whose memory may change from run to run.
class Bindings {
 public:
  using Handles = std::span<armnn::ITensorHandle* const>;

  // Here and below, a handle of another backend throws.
  Bindings(Handles inputs, Handles outputs);
  void ReplaceInput(size_t slot, armnn::ITensorHandle* handle);
  void ReplaceOutput(size_t slot, armnn::ITensorHandle* handle) { ReplaceInput(input_count_ + slot, handle); }

  // Calls `run` with the buffers of the inputs and of the outputs. Imported memory is the application's again
  // when this returns or throws. Without imports it neither waits nor allocates.
  void Use(auto run) {
    try {
      BeginRun();
      run(std::span(buffers_).first(input_count_), std::span(buffers_).subspan(input_count_));
      for (TensorHandle* handle : handles_) handle->EndRun();
    } catch (...) {
      AbandonRun();
      throw;
    }
  }

 private:
  void BeginRun();
  void AbandonRun();

  size_t input_count_;
  // Inputs, then outputs.
  std::vector<TensorHandle*> handles_;
  std::vector<DeviceBuffer*> buffers_;
};

}  // namespace clfuse
