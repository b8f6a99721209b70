#include "workloads/subgraph_workload.hpp"

#include <armnn/Exceptions.hpp>
#include <client/include/IProfilingService.hpp>

#include "workloads/kernel_instrument.hpp"

namespace clfuse {

Subgraph& SubgraphOf(const armnn::PreCompiledQueueDescriptor& descriptor) {
  return *static_cast<Subgraph*>(descriptor.m_PreCompiledObject);
}

SubgraphWorkload::SubgraphWorkload(const std::shared_ptr<Model>& model,
                                   const armnn::PreCompiledQueueDescriptor& descriptor, std::string name)
    : name_(std::move(name)),
      guid_(arm::pipe::IProfilingService::GetNextGuid()),
      instance_(model, SubgraphOf(descriptor).graph),
      launch_names_(std::make_shared<std::vector<std::string>>(instance_.LaunchNames())),
      copy_(SubgraphOf(descriptor)),
      bindings_(descriptor.m_Inputs, descriptor.m_Outputs) {
  model->SetDeclined(SubgraphOf(descriptor).declined->Layers());
}

std::vector<LaunchTime> SubgraphWorkload::Run() const {
  std::vector<LaunchTime> times;
  bindings_.Use([&](auto inputs, auto outputs) { times = instance_.Enqueue(inputs, outputs); });
  return times;
}

void SubgraphWorkload::Execute() const {
  armnn::IProfiler* profiler = armnn::ProfilerManager::GetInstance().GetProfiler();
  if (profiler == nullptr || !profiler->IsProfilingEnabled()) {
    Run();
    return;
  }
  auto owned = std::make_unique<KernelInstrument>(launch_names_);
  KernelInstrument& instrument = *owned;
  const armnn::ScopedProfilingEvent event(*profiler, kBackendId, "ClFuseSubgraph_Execute", guid_,
                                          std::move(owned));
  instrument.SetTimes(Run());
}

void SubgraphWorkload::ExecuteAsync(armnn::experimental::ExecutionData& /*data*/) {
  throw armnn::UnimplementedException("clfuse does not support AsyncExecution");
}

void SubgraphWorkload::ReplaceInputTensorHandle(armnn::ITensorHandle* handle, unsigned int slot) {
  bindings_.ReplaceInput(slot, handle);
}

void SubgraphWorkload::ReplaceOutputTensorHandle(armnn::ITensorHandle* handle, unsigned int slot) {
  bindings_.ReplaceOutput(slot, handle);
}

}  // namespace clfuse
