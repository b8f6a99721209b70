#include "workloads/workload_factory.hpp"

#include "workloads/subgraph_workload.hpp"

namespace clfuse {

std::unique_ptr<armnn::IWorkload> WorkloadFactory::CreateWorkload(armnn::LayerType type,
                                                                  const armnn::QueueDescriptor& descriptor,
                                                                  const armnn::WorkloadInfo& info) const {
  if (type != armnn::LayerType::PreCompiled) return nullptr;
  return std::make_unique<SubgraphWorkload>(
      model_, static_cast<const armnn::PreCompiledQueueDescriptor&>(descriptor), info.m_Name);
}

std::unique_ptr<armnn::ITensorHandle> WorkloadFactory::CreateTensorHandle(const armnn::TensorInfo& info,
                                                                          bool /*managed*/) const {
  return std::make_unique<TensorHandle>(info, model_->Memory());
}

std::unique_ptr<armnn::ITensorHandle> WorkloadFactory::CreateTensorHandle(const armnn::TensorInfo& info,
                                                                          armnn::DataLayout /*layout*/,
                                                                          bool /*managed*/) const {
  return std::make_unique<TensorHandle>(info, model_->Memory());
}

}  // namespace clfuse
