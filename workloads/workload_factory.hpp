#pragma once

#include <armnn/backends/WorkloadFactory.hpp>
#include <memory>

#include "session/model.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {

// Made for each load, and kept by the host until the unload.
class WorkloadFactory : public armnn::IWorkloadFactory {
 public:
  explicit WorkloadFactory(std::shared_ptr<Model> model) : model_(std::move(model)) {}

  const armnn::BackendId& GetBackendId() const override { return id_; }

  // The host makes its own workloads for inputs, outputs and copies, so only PreCompiled layers come here.
  std::unique_ptr<armnn::IWorkload> CreateWorkload(armnn::LayerType type,
                                                   const armnn::QueueDescriptor& descriptor,
                                                   const armnn::WorkloadInfo& info) const override;
  void AfterWorkloadsCreated() override { model_->Save(); }

  bool SupportsSubTensors() const override { return false; }
  std::unique_ptr<armnn::ITensorHandle> CreateSubTensorHandle(armnn::ITensorHandle& /*parent*/,
                                                              const armnn::TensorShape& /*shape*/,
                                                              const unsigned int* /*origin*/) const override {
    return nullptr;
  }
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info,
                                                           bool managed) const override;
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info,
                                                           armnn::DataLayout layout,
                                                           bool managed) const override;

 private:
  armnn::BackendId id_ = kBackendId;
  std::shared_ptr<Model> model_;
};

}  // namespace clfuse
