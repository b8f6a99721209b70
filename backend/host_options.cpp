#include "backend/host_options.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "support/log.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

// Where an application gives an option: on creating the runtime, or with a network.
enum class OptionPlace : uint8_t { kRuntime, kModel };

// The other options may stand in either place.
constexpr std::string_view kRuntimeOptions[] = {"TuningLevel", "TuningFile",    "KernelProfilingEnabled",
                                                "Device",      "OpenClLibrary", "LogLevel"};
constexpr std::string_view kModelOptions[] = {"FastMathEnabled", "SaveCachedNetwork", "CachedNetworkFilePath",
                                              "CachedFileDescriptor"};
// Of the stock backend. Arm NN itself reads the second, for asynchronous networks.
constexpr std::string_view kOptionsWithoutEffect[] = {"MLGOTuningFilePath", "MemoryOptimizerStrategy"};

OptionValue ToOptionValue(const armnn::BackendOptions::Var& value) {
  if (value.IsBool()) return value.AsBool();
  if (value.IsInt()) return int64_t{value.AsInt()};
  if (value.IsUnsignedInt()) return int64_t{value.AsUnsignedInt()};
  if (value.IsFloat()) return double{value.AsFloat()};
  return value.AsString();
}

void SetGroupOption(Options& options, OptionPlace place, const std::string& name,
                    const OptionValue& value) try {
  const auto is_among = [&](const auto& names) { return std::ranges::count(names, name) > 0; };
  const OptionSpec* spec = FindOption(name);
  if (is_among(kOptionsWithoutEffect)) return Log(LogLevel::kInfo, "{} has no effect", name);
  if (spec == nullptr) return Warn("ignoring the unknown option \"{}\"", name);
  if (spec->name != name)
    return Warn("ignoring the unknown option \"{}\": did you mean {}?", name, spec->name);
  if (place == OptionPlace::kModel && is_among(kRuntimeOptions))
    Fail("it belongs in the runtime's CreationOptions");
  if (place == OptionPlace::kRuntime && is_among(kModelOptions))
    Fail("it belongs in the optimizer's model options");
  SetOption(options, *spec, value);
} catch (const Error& error) {
  Warn("ignoring the option {}: {}", name, error.what());
}

void ApplyGroups(Options& options, OptionPlace place, const std::vector<armnn::BackendOptions>& groups) {
  for (const armnn::BackendOptions& group : groups) {
    if (group.GetBackendId().Get() != kBackendId) continue;
    for (size_t i = 0; i < group.GetOptionCount(); ++i) {
      SetGroupOption(options, place, group.GetOption(i).GetName(),
                     ToOptionValue(group.GetOption(i).GetValue()));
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
  if (std::exchange(runtime.precision, Precision::kExact) != Precision::kExact)
    WarnOnce("ignoring the option Precision: with Arm NN, set ReduceFp32ToFp16 and FastMathEnabled");
  return runtime;
}

}  // namespace clfuse
