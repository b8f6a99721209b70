#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "support/log.hpp"

namespace clfuse {

// Each enumerator stands at the place of its word in the table of options.
enum class Precision : uint8_t { kExact, kHalf };
enum class QueuePriority : uint8_t { kLow, kMedium, kHigh };
enum class Transfer : uint8_t { kAuto, kMapped, kStaged };

// Every setting of every host. The table in option_table.cpp gives their names and meanings.
struct Options {
  int tuning_level = 0;
  std::string tuning_file;
  bool kernel_profiling = false;
  bool fast_math = false;
  Precision precision = Precision::kExact;
  bool save_cached_network = false;
  std::string cached_network_file_path;
  int cached_file_descriptor = -1;

  std::string device;
  std::string opencl_library;
  LogLevel log_level = LogLevel::kWarning;
  bool cache = true;
  std::string cache_dir;
  int cache_size_mb = 256;
  QueuePriority queue_priority = QueuePriority::kMedium;
  int flush_interval = 0;
  std::string report_file;
  std::string tuning_log;
  // Whole words, parted by commas.
  std::string disabled_features;
  std::string shapes;
  bool capacity_classes = true;

  Transfer transfer = Transfer::kAuto;
  int kernels_per_program = 16;
  bool poison = false;
  bool fusion = true;
  std::string device_family = "auto";

  bool AllowsFastMath() const { return fast_math || precision == Precision::kHalf; }
  bool operator==(const Options&) const = default;
};

struct OptionSpec {
  std::string_view name;
  // The name in the environment.
  const char* variable;
  std::variant<bool Options::*, int Options::*, std::string Options::*, LogLevel Options::*,
               Precision Options::*, QueuePriority Options::*, Transfer Options::*>
      field;
  std::string_view meaning;
  // The words that the value may be, parted by spaces; any if empty.
  std::string_view words = {};
  // The range of an int.
  int least = 0;
  int most = INT32_MAX;
  // Whether the value is any number of the words, parted by commas or spaces.
  bool is_list = false;
};

using OptionValue = std::variant<bool, int64_t, double, std::string>;

std::span<const OptionSpec> OptionTable();

// A boolean as options spell it, such as "1", "True" or "off".
std::optional<bool> ParseFlag(std::string_view text);

// `key` is in CamelCase or snake_case. Null if there is no such option.
const OptionSpec* FindOption(std::string_view key);

// For a host whose values have types. If the value is of another type or out of range, it throws an Error
// that says "it is ..., and must be ...", and changes nothing.
void SetOption(Options& options, const OptionSpec& spec, const OptionValue& value);

// For a host whose values are text. Throws an Error that lists the known keys, or the values that the key
// takes, and then changes nothing.
void SetOption(Options& options, std::string_view key, std::string_view text);

// Applies the CLFUSE_* variables, which overrule the application. A bad name or value draws a warning, once.
void ApplyEnvironment(Options& options);

// The folder of the program cache, or "" if it is off or the user has no home.
std::string CacheFolder(const Options& options);

}  // namespace clfuse
