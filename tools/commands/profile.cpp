#include "tools/commands/profile.hpp"

#include <fmt/core.h>

#include "tools/commands/result.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {

Json KernelProfile(const Json& report) {
  Json kernels = LaunchesOf(report);
  for (Json& kernel : kernels) {
    const double nanoseconds = kernel.at("microseconds").get<double>() * 1000;
    const auto rate = [&](const char* amount) {
      return nanoseconds > 0 ? kernel.value(amount, 0.0) / nanoseconds : 0;
    };
    kernel["gflop_per_s"] = rate("flops");
    kernel["gb_per_s"] = rate("bytes");
  }
  return kernels;
}

std::string DescribeProfile(const Json& kernels) {
  double total = 0;
  for (const Json& kernel : kernels) total += kernel.value("microseconds", 0.0);
  Table table({">#", ">µs", ">%", ">GFLOP/s", ">GB/s", "Schedule", "Layers"});
  for (size_t i = 0; i < kernels.size(); ++i) {
    const Json& kernel = kernels[i];
    const double time = kernel["microseconds"];
    table.Add({std::to_string(i), fmt::format("{:.1f}", time), fmt::format("{:.1f}", 100 * time / total),
               fmt::format("{:.1f}", kernel.value("gflop_per_s", 0.0)),
               fmt::format("{:.1f}", kernel.value("gb_per_s", 0.0)), kernel["schedule"],
               DescribeLayers(kernel, 60)});
  }
  return table.Text() + fmt::format("{:.1f} µs in {} launches\n", total, kernels.size());
}

Json PerfettoTrace(const Json& rows) {
  Json events = Json::array();
  int process = 0;
  for (const Json& row : rows) {
    if (!row.contains("kernels")) continue;
    events.push_back(
        {{"ph", "M"}, {"pid", ++process}, {"name", "process_name"}, {"args", {{"name", row["model"]}}}});
    // Each subgraph counts time from its own first launch, so each gets its own track.
    for (const Json& kernel : row["kernels"]) {
      events.push_back({{"ph", "X"},
                        {"pid", process},
                        {"tid", kernel.value("subgraph", 0) + 1},
                        {"name", DescribeLayers(kernel, 60)},
                        {"ts", kernel["last_start_microseconds"]},
                        {"dur", kernel["last_microseconds"]},
                        {"args", kernel}});
    }
  }
  return {{"traceEvents", events}};
}

}  // namespace clfuse::tools
