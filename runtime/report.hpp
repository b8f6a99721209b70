#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/plan.hpp"
#include "runtime/device_list.hpp"
#include "runtime/executable.hpp"

namespace clfuse {

struct DeclinedLayer {
  std::string type;
  std::string reason;
};

// The schedule that timing chose for one kernel's worth of work.
struct TuningResult {
  std::string key;
  std::string schedule;
  // The TuningLevel that found it.
  int level = 0;
  double microseconds = 0;
  // Of the compiler's own pick.
  double default_microseconds = 0;
};

// What became of one network. docs/formats.md describes the JSON.
struct Report {
  struct Subgraph {
    std::vector<std::string> layers;
    // Without its uploads.
    Plan plan;
    // Of the latest runs, under KernelProfilingEnabled.
    std::deque<std::vector<LaunchTime>> runs;
  };

  std::optional<DeviceInfo> device;
  std::string no_device_reason;
  // What is known of each optional feature that the device claims.
  std::map<std::string, std::string> features;
  std::vector<DeclinedLayer> declined;
  std::vector<Subgraph> subgraphs;
  size_t programs_from_source = 0;
  size_t programs_from_cache = 0;
  size_t kernels_from_source = 0;
  size_t kernels_from_cache = 0;
  // The results in use, and how many of them this load measured.
  std::vector<TuningResult> tuning;
  size_t tuned_now = 0;
  // Why each kernel that should have been tuned was not.
  std::vector<std::string> tuning_failures;
};

std::string ToJson(const Report& report);

// Warns if it cannot.
void WriteReport(const Report& report, const std::string& path) noexcept;

// `text` as it must stand between the quotes of a JSON string.
std::string EscapeJson(std::string_view text);

}  // namespace clfuse
