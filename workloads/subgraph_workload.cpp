#include "workloads/subgraph_workload.hpp"

#include <armnn/Exceptions.hpp>
#include <client/include/IProfilingService.hpp>

#include "workloads/kernel_instrument.hpp"

namespace clfuse {
namespace {

const TensorHandle* OwnHandle(const armnn::ITensorHandle* handle) {
  const auto* own = dynamic_cast<const TensorHandle*>(handle);
  if (own == nullptr) Fail("a subgraph was given a tensor that another backend allocated");
  return own;
}

}  // namespace

SubgraphWorkload::SubgraphWorkload(std::shared_ptr<Network> network,
                                   const armnn::PreCompiledQueueDescriptor& descriptor, std::string name)
    : network_(std::move(network)),
      name_(std::move(name)),
      guid_(arm::pipe::IProfilingService::GetNextGuid()),
      loaded_(network_->Load(*static_cast<const Subgraph*>(descriptor.m_PreCompiledObject))),
      launch_names_(std::make_shared<std::vector<std::string>>(std::move(loaded_.launch_names))),
      input_count_(descriptor.m_Inputs.size()) {
  for (const armnn::ITensorHandle* handle : descriptor.m_Inputs) handles_.push_back(OwnHandle(handle));
  for (const armnn::ITensorHandle* handle : descriptor.m_Outputs) handles_.push_back(OwnHandle(handle));
  buffers_.resize(handles_.size());
}

std::vector<LaunchTime> SubgraphWorkload::Run() const {
  for (size_t i = 0; i < handles_.size(); ++i) buffers_[i] = &handles_[i]->GetBuffer();
  const Executable::Buffers inputs = std::span(buffers_).first(input_count_);
  const Executable::Buffers outputs = std::span(buffers_).subspan(input_count_);
  if (!network_->GetOptions().kernel_profiling) {
    loaded_.executable->Run(inputs, outputs);
    return {};
  }
  std::vector<LaunchTime> times = std::move(loaded_.executable->Time(inputs, outputs).front());
  network_->RecordTimes(loaded_.index, times);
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
  throw armnn::UnimplementedException("GpuAcc does not support AsyncExecution");
}

void SubgraphWorkload::ReplaceInputTensorHandle(armnn::ITensorHandle* handle, unsigned int slot) {
  handles_.at(slot) = OwnHandle(handle);
}

void SubgraphWorkload::ReplaceOutputTensorHandle(armnn::ITensorHandle* handle, unsigned int slot) {
  handles_.at(input_count_ + slot) = OwnHandle(handle);
}

}  // namespace clfuse
