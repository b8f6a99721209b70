#include "support/options.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

using enum OptionPlace;

constexpr std::string_view kLogLevelWords = "debug info warning error off";

constexpr OptionSpec kOptionTable[] = {
    {"TuningLevel", "CLFUSE_TUNING_LEVEL", kRuntime, &Options::tuning_level,
     "0 uses stored results; 1, 2 and 3 also time more and more schedules of each new kernel.", "", 0, 3},
    {"TuningFile", "CLFUSE_TUNING_FILE", kRuntime, &Options::tuning_file,
     "Where tuning results are kept. Without it they go to `tuning.txt` in the cache folder."},
    {"MLGOTuningFilePath", "CLFUSE_MLGO_TUNING_FILE_PATH", kRuntime, &Options::mlgo_tuning_file_path,
     "Accepted, and has no effect."},
    {"KernelProfilingEnabled", "CLFUSE_KERNEL_PROFILING_ENABLED", kRuntime, &Options::kernel_profiling,
     "Times every kernel, for Arm NN's profiler and the report. `m_EnableGpuProfiling` does the same."},
    {"MemoryOptimizerStrategy", "CLFUSE_MEMORY_OPTIMIZER_STRATEGY", kRuntime,
     &Options::memory_optimizer_strategy,
     "Read by Arm NN for asynchronous networks, and has no effect here."},
    {"FastMathEnabled", "CLFUSE_FAST_MATH_ENABLED", kModel, &Options::fast_math,
     "Permits faster and less exact float32 arithmetic."},
    {"SaveCachedNetwork", "CLFUSE_SAVE_CACHED_NETWORK", kModel, &Options::save_cached_network,
     "Writes the network's programs to the file or descriptor below, which is otherwise only read."},
    {"CachedNetworkFilePath", "CLFUSE_CACHED_NETWORK_FILE_PATH", kModel, &Options::cached_network_file_path,
     "A file of the network's built programs."},
    {"CachedFileDescriptor", "CLFUSE_CACHED_FILE_DESCRIPTOR", kModel, &Options::cached_file_descriptor,
     "An open file that is used instead of that path. It is never closed.", "", -1},

    {"Device", "CLFUSE_DEVICE", kRuntime, &Options::device,
     "An index from `clfuse devices`, `gpu`, `cpu`, or part of a device's or platform's name, in any case. "
     "Without it, the first GPU, else the first device."},
    {"LogLevel", "CLFUSE_LOG_LEVEL", kRuntime, &Options::log_level,
     "What the whole process logs to standard error.", kLogLevelWords},
    {"Cache", "CLFUSE_CACHE", kEither, &Options::cache, "Keeps built programs in the cache folder."},
    {"CacheDir", "CLFUSE_CACHE_DIR", kEither, &Options::cache_dir,
     "The cache folder. Without it, `$XDG_CACHE_HOME/clfuse` or `~/.cache/clfuse`."},
    {"CacheSizeMb", "CLFUSE_CACHE_SIZE_MB", kEither, &Options::cache_size_mb,
     "MiB of programs to keep. Those unused for longest go first."},
    {"QueuePriority", "CLFUSE_QUEUE_PRIORITY", kEither, &Options::queue_priority,
     "A hint to drivers with `cl_khr_priority_hints`.", "low medium high"},
    {"FlushInterval", "CLFUSE_FLUSH_INTERVAL", kEither, &Options::flush_interval,
     "Submits kernels this many at a time, so that a user interface can draw between them. 0 submits all at "
     "once."},
    {"ReportFile", "CLFUSE_REPORT_FILE", kEither, &Options::report_file,
     "Where each load writes its JSON report."},
    {"TuningLog", "CLFUSE_TUNING_LOG", kEither, &Options::tuning_log,
     "A file to which the tuner adds the time of every schedule that it tries."},

    {"Transfer", "CLFUSE_TRANSFER", kEither, &Options::transfer,
     "How inputs and outputs reach the device. `auto` maps them where memory is shared, and stages them "
     "elsewhere.",
     "auto mapped staged"},
    {"KernelsPerProgram", "CLFUSE_KERNELS_PER_PROGRAM", kEither, &Options::kernels_per_program,
     "The most kernels that are built as one program. Up to four programs are built at a time.", "", 1},
    {"Poison", "CLFUSE_POISON", kEither, &Options::poison,
     "For tests: fills the arena and the outputs with 0xFF before each run."},
    {"Fusion", "CLFUSE_FUSION", kEither, &Options::fusion,
     "For tests: off gives every tensor its own launch."},
    {"DeviceFamily", "CLFUSE_DEVICE_FAMILY", kEither, &Options::device_family,
     "For tests: uses the schedules of a typical device of that family, within the real device's limits.",
     "auto cpu nvidia mali adreno other"},
};

std::optional<size_t> IndexOfWord(std::string_view words, std::string_view word) {
  const std::vector<std::string_view> list = Split(words, ' ');
  const auto found = std::find(list.begin(), list.end(), word);
  if (found == list.end()) return std::nullopt;
  return found - list.begin();
}

// The whole of one of `words`, or a beginning that only one has, such as "warn".
std::optional<std::string> CompleteWord(std::string_view words, std::string_view typed) {
  const std::string start = ToLower(Trim(typed));
  std::vector<std::string_view> list = Split(words, ' ');
  std::erase_if(list, [&](std::string_view word) { return !word.starts_with(start); });
  if (list.size() != 1) return std::nullopt;
  return std::string(list[0]);
}

// Returns what the value should have been, or "" once it is stored.
std::string StoreOption(Options& options, const OptionSpec& spec, const OptionValue& value) {
  if (const auto* field = std::get_if<bool Options::*>(&spec.field)) {
    const auto* flag = std::get_if<bool>(&value);
    if (flag == nullptr) return "true or false";
    options.*(*field) = *flag;
  } else if (const auto* field = std::get_if<int Options::*>(&spec.field)) {
    const auto* number = std::get_if<int64_t>(&value);
    if (number == nullptr || *number < spec.least || *number > spec.most) {
      return fmt::format("an integer from {} to {}", spec.least, spec.most);
    }
    options.*(*field) = static_cast<int>(*number);
  } else {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) return "a string";
    const std::optional<std::string> word = spec.words.empty() ? *text : CompleteWord(spec.words, *text);
    if (!word) return fmt::format("one of: {}", spec.words);
    options.*std::get<std::string Options::*>(spec.field) = *word;
  }
  return "";
}

// Text that is not of the option's type stays text, for StoreOption to refuse.
OptionValue ParseOptionText(const OptionSpec& spec, std::string_view text) {
  const std::string word = ToLower(Trim(text));
  if (std::holds_alternative<bool Options::*>(spec.field)) {
    if (IndexOfWord("1 true on yes y", word)) return true;
    if (IndexOfWord("0 false off no n", word)) return false;
  } else if (std::holds_alternative<int Options::*>(spec.field)) {
    if (const auto number = ParseNumber<int64_t>(word)) return *number;
  }
  return std::string(text);
}

std::string DescribeValue(const OptionValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("the string \"{}\"", *text);
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string_view Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::span<const OptionSpec> OptionTable() { return kOptionTable; }

void SetOption(Options& options, OptionPlace place, std::string_view name, const OptionValue& value) {
  const auto* spec =
      std::find_if(std::begin(kOptionTable), std::end(kOptionTable),
                   [&](const OptionSpec& known) { return ToLower(known.name) == ToLower(name); });
  if (spec == std::end(kOptionTable)) {
    Warn("ignoring the unknown option \"{}\"", name);
  } else if (spec->name != name) {
    Warn("ignoring the unknown option \"{}\": did you mean {}?", name, spec->name);
  } else if (spec->place != kEither && spec->place != place) {
    Warn("ignoring the option {}: it belongs in {}", name,
         spec->place == kRuntime ? "the runtime's CreationOptions" : "the optimizer's model options");
  } else if (const std::string wanted = StoreOption(options, *spec, value); !wanted.empty()) {
    Warn("ignoring the option {}: it is {}, and must be {}", name, DescribeValue(value), wanted);
  }
}

void ApplyEnvironment(Options& options) {
  for (const OptionSpec& spec : kOptionTable) {
    const std::string_view text = Variable(spec.variable);
    if (text.empty()) continue;
    if (const std::string wanted = StoreOption(options, spec, ParseOptionText(spec, text)); !wanted.empty()) {
      WarnOnce(fmt::format("ignoring {}={}: it must be {}", spec.variable, text, wanted));
    }
  }
}

void ApplyLogLevel(const Options& options) {
  SetLogLevel(static_cast<LogLevel>(IndexOfWord(kLogLevelWords, options.log_level).value()));
}

std::string CacheFolder(const Options& options) {
  if (!options.cache) return "";
  // No shell has seen a path from a service's settings.
  if (options.cache_dir.starts_with("~/"))
    return fmt::format("{}{}", Variable("HOME"), options.cache_dir.substr(1));
  if (!options.cache_dir.empty()) return options.cache_dir;
  // The XDG specification has relative paths ignored.
  if (const auto base = Variable("XDG_CACHE_HOME"); base.starts_with('/'))
    return fmt::format("{}/clfuse", base);
  if (const auto home = Variable("HOME"); home.starts_with('/')) return fmt::format("{}/.cache/clfuse", home);
  return "";
}

}  // namespace clfuse
