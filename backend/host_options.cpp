#include "backend/host_options.hpp"

#include "support/log.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

OptionValue ToOptionValue(const armnn::BackendOptions::Var& value) {
  if (value.IsBool()) return value.AsBool();
  if (value.IsInt()) return int64_t{value.AsInt()};
  if (value.IsUnsignedInt()) return int64_t{value.AsUnsignedInt()};
  if (value.IsFloat()) return double{value.AsFloat()};
  return value.AsString();
}

void ApplyGroups(Options& options, OptionPlace place, const std::vector<armnn::BackendOptions>& groups) {
  for (const armnn::BackendOptions& group : groups) {
    if (group.GetBackendId().Get() != kBackendId) continue;
    for (size_t i = 0; i < group.GetOptionCount(); ++i) {
      SetOption(options, place, group.GetOption(i).GetName(), ToOptionValue(group.GetOption(i).GetValue()));
    }
  }
}

}  // namespace

Options ReadRuntimeOptions(const armnn::IRuntime::CreationOptions& creation) {
  Options options;
  ApplyGroups(options, OptionPlace::kRuntime, creation.m_BackendOptions);
  options.kernel_profiling |= creation.m_EnableGpuProfiling;
  if (creation.m_GpuAccTunedParameters)
    Warn("ignoring m_GpuAccTunedParameters: set TuningLevel and TuningFile");
  return options;
}

Options ResolveOptions(Options runtime, const armnn::ModelOptions& model) {
  ApplyGroups(runtime, OptionPlace::kModel, model);
  ApplyEnvironment(runtime);
  return runtime;
}

}  // namespace clfuse
