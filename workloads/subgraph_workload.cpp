#include "workloads/subgraph_workload.hpp"

#include <armnn/Exceptions.hpp>
#include <client/include/IProfilingService.hpp>

#include "workloads/kernel_instrument.hpp"

namespace clfuse {

SubgraphWorkload::SubgraphWorkload(std::shared_ptr<Network> network,
                                   const armnn::PreCompiledQueueDescriptor& descriptor, std::string name)
    : network_(std::move(network)),
      name_(std::move(name)),
      guid_(arm::pipe::IProfilingService::GetNextGuid()),
      loaded_(network_->Load(*static_cast<const Subgraph*>(descriptor.m_PreCompiledObject))),
      launch_names_(std::make_shared<std::vector<std::string>>(std::move(loaded_.launch_names))),
      copy_(*static_cast<Subgraph*>(descriptor.m_PreCompiledObject)),
      bindings_(descriptor.m_Inputs, descriptor.m_Outputs) {}

std::vector<LaunchTime> SubgraphWorkload::Run() const {
  std::vector<LaunchTime> times;
  bindings_.Use([&](Executable::Buffers inputs, Executable::Buffers outputs) {
    if (!network_->GetOptions().kernel_profiling) return loaded_.executable->Run(inputs, outputs);
    times = std::move(loaded_.executable->Time(inputs, outputs).front());
    network_->RecordTimes(loaded_.index, times);
  });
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
