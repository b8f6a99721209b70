#include "hosts/litert/settings.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace clfuse::litert {
namespace {

// The keys of Arm NN's delegate that we have under another name.
const std::map<std::string_view, std::string_view> kRenamedKeys = {
    {"enable-fast-math", "FastMathEnabled"},
    {"gpu-tuning-level", "TuningLevel"},
    {"gpu-tuning-file", "TuningFile"},
    {"logging-severity", "LogLevel"},
    {"save-cached-network", "SaveCachedNetwork"},
    {"cached-network-filepath", "CachedNetworkFilePath"},
    {"gpu-kernel-profiling-enabled", "KernelProfilingEnabled"},
};

constexpr std::string_view kKeysWithoutEffect =
    "allow-expanded-dims counter-capture-period debug-data dynamic-backends-path enable-external-profiling "
    "enable-internal-profiling file-only-external-profiling gpu-enable-profiling gpu-mlgo-tuning-file "
    "incoming-capture-file infer-output-shape internal-profiling-detail memory-import number-of-threads "
    "outgoing-capture-file profiling-file-format serialize-to-dot timeline-profiling";

bool FlagOption(std::string_view key, std::string_view value) {
  const std::optional<bool> flag = ParseFlag(value);
  if (!flag) Fail("the option {} is \"{}\", and must be true or false", key, value);
  return *flag;
}

// Arm NN has one more level at each end.
std::string_view LogLevelFor(std::string_view severity) {
  const std::string word = ToLower(Trim(severity));
  if (word == "trace") return "debug";
  return word == "fatal" ? "error" : severity;
}

bool NamesGpu(std::string_view backends) {
  return std::ranges::any_of(Split(backends, ','),
                             [](std::string_view name) { return !ToLower(Trim(name)).starts_with("cpu"); });
}

}  // namespace

void Settings::Set(std::string_view key, std::string_view value) {
  if (key == "backends") {
    wants_gpu = NamesGpu(value);
  } else if (key == "disable-tflite-runtime-fallback") {
    forbids_fallback = FlagOption(key, value);
  } else if (key == "reduce-fp32-to-fp16") {
    if (FlagOption(key, value)) options.precision = Precision::kHalf;
  } else if (const auto renamed = kRenamedKeys.find(key); renamed != kRenamedKeys.end()) {
    try {
      SetOption(options, renamed->second, key == "logging-severity" ? LogLevelFor(value) : value);
    } catch (const Error& error) {
      Fail("{}: {}", key, error.what());
    }
  } else if (std::ranges::count(Split(kKeysWithoutEffect, ' '), key) == 0) {
    SetOption(options, key, value);
  }
}

}  // namespace clfuse::litert
