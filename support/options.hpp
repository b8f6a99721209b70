#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace clfuse {

// Every setting. The table in options.cpp gives their names and meanings.
struct Options {
  int tuning_level = 0;
  std::string tuning_file;
  std::string mlgo_tuning_file_path;
  bool kernel_profiling = false;
  std::string memory_optimizer_strategy;
  bool fast_math = false;
  bool save_cached_network = false;
  std::string cached_network_file_path;
  int cached_file_descriptor = -1;

  std::string device;
  std::string log_level = "warning";
  bool cache = true;
  std::string cache_dir;
  int cache_size_mb = 256;
  std::string queue_priority = "medium";
  int flush_interval = 0;
  std::string report_file;
  std::string tuning_log;

  std::string transfer = "auto";
  int kernels_per_program = 16;
  bool poison = false;
  bool fusion = true;
  std::string device_family = "auto";

  bool operator==(const Options&) const = default;
};

// Where an application gives an option: on creating the runtime, or with a network.
enum class OptionPlace : uint8_t { kRuntime, kModel, kEither };

struct OptionSpec {
  std::string_view name;
  // The name in the environment.
  const char* variable;
  OptionPlace place;
  std::variant<bool Options::*, int Options::*, std::string Options::*> field;
  std::string_view meaning;
  // The words that a string may be, parted by spaces; any if empty.
  std::string_view words = {};
  // The range of an int.
  int least = 0;
  int most = INT32_MAX;
};

using OptionValue = std::variant<bool, int64_t, double, std::string>;

std::span<const OptionSpec> OptionTable();

// An option that is unknown, mistyped, out of range or out of place draws a warning and changes nothing.
void SetOption(Options& options, OptionPlace place, std::string_view name, const OptionValue& value);

// Applies the CLFUSE_* variables, which overrule the application. A bad value draws a warning, once.
void ApplyEnvironment(Options& options);

// The log level is the process's, so the newest runtime's holds.
void ApplyLogLevel(const Options& options);

// The folder of the program cache, or "" if it is off or the user has no home.
std::string CacheFolder(const Options& options);

}  // namespace clfuse
