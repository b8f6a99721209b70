#pragma once

#include <atomic>

#include "hosts/onnxruntime/api.hpp"
#include "hosts/onnxruntime/constant_store.hpp"
#include "hosts/onnxruntime/device_memory.hpp"
#include "hosts/onnxruntime/lowering.hpp"

namespace clfuse::ort {

// One group of nodes, as ONNX Runtime runs it. Thread-safe.
class FusedNode : public OrtNodeComputeInfo {
 public:
  // Compiles at once if the shapes are fixed. With `inputs_are_checked`, ONNX Runtime holds every run to the
  // declared shapes, so that fixed ones need no second lowering and no copy of the constants.
  FusedNode(std::shared_ptr<BufferPool> pool, Network network, bool inputs_are_checked);

 private:
  std::optional<InputSignature> FixedSignature() const;
  void PrepareShapes();
  LoweredPartition Lower(const InputSignature& signature);
  std::shared_ptr<Instance> InstanceFor(const InputSignature& signature);
  void Run(OrtKernelContext* context);
  // Gives the graph's inputs, and what decides its plan.
  std::vector<TensorMemory::Loan> ReadInputs(OrtKernelContext* context, InputSignature& signature) const;
  // Runs, waits, and throws if one of the plan's checks has failed.
  void Execute(Instance& instance, const std::vector<TensorMemory::Loan>& inputs,
               std::vector<TensorMemory::Loan> outputs) const;

  std::shared_ptr<BufferPool> pool_;
  Network network_;
  std::vector<InputRole> roles_;
  std::optional<ConstantStore> constants_;
  std::atomic<bool> constants_were_read_ = false;
  std::atomic<bool> has_run_ = false;
  Partition partition_;
};

}  // namespace clfuse::ort
