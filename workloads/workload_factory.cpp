#include "workloads/workload_factory.hpp"

#include <utility>

#include "workloads/subgraph_workload.hpp"

namespace clfuse {

std::unique_ptr<armnn::IWorkload> WorkloadFactory::CreateWorkload(armnn::LayerType type,
                                                                  const armnn::QueueDescriptor& descriptor,
                                                                  const armnn::WorkloadInfo& info) const {
  if (type != armnn::LayerType::PreCompiled) return nullptr;
  if (!model_) Fail("this runtime has no device for {}: {}", kBackendId, no_device_reason_);
  const auto& precompiled = static_cast<const armnn::PreCompiledQueueDescriptor&>(descriptor);
  if (!std::exchange(has_subgraph_, true)) SubgraphOf(precompiled).edges->RequireImported(request_);
  return std::make_unique<SubgraphWorkload>(model_, precompiled, info.m_Name);
}

void WorkloadFactory::AfterWorkloadsCreated() {
  if (!model_) return;
  model_->Save();
  if (!has_subgraph_) RefuseDmaBufs(request_, fmt::format("no layer runs on {}", kBackendId));
  // The host adds those after every backend has seen the network.
  if (!handles_->ExpectsImports())
    RefuseDmaBufs(request_, "debug layers put every input and output on CpuRef");
}

std::unique_ptr<armnn::ITensorHandle> WorkloadFactory::CreateTensorHandle(const armnn::TensorInfo& info,
                                                                          bool /*managed*/) const {
  return MakeTensorHandle(info, model_ ? model_->Memory() : nullptr, true);
}

}  // namespace clfuse
