#pragma once

#include <armnn/backends/WorkloadFactory.hpp>
#include <memory>
#include <string>

#include "memory/armnn/tensor_handle_factory.hpp"
#include "session/model.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {

// Made for each load, and kept by the host until the unload.
class WorkloadFactory : public armnn::IWorkloadFactory {
 public:
  // `handles` must live until the load ends.
  WorkloadFactory(std::shared_ptr<Model> model, MemoryRequest request, const TensorHandleFactory& handles)
      : model_(std::move(model)), request_(std::move(request)), handles_(&handles) {}
  // For a runtime without a device, where only inputs and outputs can be ours.
  explicit WorkloadFactory(std::string no_device_reason) : no_device_reason_(std::move(no_device_reason)) {}

  const armnn::BackendId& GetBackendId() const override { return id_; }

  // The host makes its own workloads for inputs, outputs and copies, so only PreCompiled layers come here.
  std::unique_ptr<armnn::IWorkload> CreateWorkload(armnn::LayerType type,
                                                   const armnn::QueueDescriptor& descriptor,
                                                   const armnn::WorkloadInfo& info) const override;
  void AfterWorkloadsCreated() override;

  bool SupportsSubTensors() const override { return false; }
  std::unique_ptr<armnn::ITensorHandle> CreateSubTensorHandle(armnn::ITensorHandle& /*parent*/,
                                                              const armnn::TensorShape& /*shape*/,
                                                              const unsigned int* /*origin*/) const override {
    return nullptr;
  }
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info,
                                                           bool managed) const override;
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info,
                                                           armnn::DataLayout /*layout*/,
                                                           bool managed) const override {
    return CreateTensorHandle(info, managed);
  }

 private:
  armnn::BackendId id_ = kBackendId;
  std::shared_ptr<Model> model_;
  MemoryRequest request_;
  const TensorHandleFactory* handles_ = nullptr;
  std::string no_device_reason_;
  mutable bool has_subgraph_ = false;
};

}  // namespace clfuse
