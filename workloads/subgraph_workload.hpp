#pragma once

#include <armnn/backends/IWorkload.hpp>
#include <armnn/backends/WorkloadData.hpp>
#include <memory>
#include <string>
#include <vector>

#include "memory/armnn/bindings.hpp"
#include "session/instance.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {

Subgraph& SubgraphOf(const armnn::PreCompiledQueueDescriptor& descriptor);

// The only workload: one PreCompiled layer. Execute enqueues, and the host waits when it maps an output.
class SubgraphWorkload : public armnn::IWorkload {
 public:
  SubgraphWorkload(const std::shared_ptr<Model>& model, const armnn::PreCompiledQueueDescriptor& descriptor,
                   std::string name);

  void PostAllocationConfigure() override {}
  void Execute() const override;
  void ExecuteAsync(armnn::experimental::ExecutionData& data) override;

  bool SupportsTensorHandleReplacement() const override { return true; }
  void ReplaceInputTensorHandle(armnn::ITensorHandle* handle, unsigned int slot) override;
  void ReplaceOutputTensorHandle(armnn::ITensorHandle* handle, unsigned int slot) override;

  arm::pipe::ProfilingGuid GetGuid() const override { return guid_; }
  const std::string& GetName() const override { return name_; }

 private:
  // Returns the times of the launches under KernelProfilingEnabled.
  std::vector<LaunchTime> Run() const;

  std::string name_;
  arm::pipe::ProfilingGuid guid_;
  mutable Instance instance_;
  // The profiler keeps these after the network is gone.
  std::shared_ptr<const std::vector<std::string>> launch_names_;
  LoadedCopy copy_;
  mutable Bindings bindings_;
};

}  // namespace clfuse
