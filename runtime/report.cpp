#include "runtime/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

using Json = nlohmann::json;

constexpr int kReportVersion = 1;

// Layer names are any bytes.
std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json DeviceJson(const DeviceInfo& device) {
  return {{"index", device.index},
          {"name", device.name},
          {"vendor", device.vendor},
          {"type", device.type},
          {"family", NameOf(device.profile.family)},
          {"version", device.version},
          {"driver_version", device.driver_version},
          {"platform", device.platform},
          {"compute_units", device.profile.compute_units}};
}

Json LaunchesJson(const Plan& plan, const std::vector<Launch>& launches) {
  Json list = Json::array();
  for (const Launch& launch : launches) {
    list.push_back({{"kernel", plan.kernels[launch.kernel].name},
                    {"layers", launch.layers},
                    {"results", launch.results},
                    {"schedule", launch.schedule},
                    {"groups", launch.groups},
                    {"group_size", launch.group_size},
                    {"flops", launch.flops},
                    {"bytes", launch.bytes}});
  }
  return list;
}

double MedianDuration(const std::deque<std::vector<LaunchTime>>& runs, size_t launch) {
  std::vector<double> durations;
  durations.reserve(runs.size());
  for (const auto& run : runs) durations.push_back(run[launch].duration);
  std::sort(durations.begin(), durations.end());
  return durations[durations.size() / 2];
}

Json SubgraphJson(const Report::Subgraph& subgraph) {
  const Plan& plan = subgraph.plan;
  Json json = {{"layers", subgraph.layers},           {"prepare", LaunchesJson(plan, plan.prepare)},
               {"run", LaunchesJson(plan, plan.run)}, {"prelude", plan.prelude},
               {"build_options", plan.build_options}, {"kernels", Json::object()}};
  json["arena"] = Json::array();
  for (const ArenaTensor& tensor : plan.arena) {
    const auto layer = static_cast<size_t>(tensor.layer);
    json["arena"].push_back({{"first", tensor.first},
                             {"last", tensor.last},
                             {"offset", tensor.offset},
                             {"bytes", tensor.bytes},
                             {"shape", tensor.shape},
                             {"type", NameOf(tensor.type)},
                             {"layer", layer < subgraph.layers.size() ? subgraph.layers[layer] : ""}});
  }
  for (const Kernel& kernel : plan.kernels) json["kernels"][kernel.name] = kernel.source;
  for (size_t i = 0; i < plan.run.size() && !subgraph.runs.empty(); ++i) {
    Json& launch = json["run"][i];
    launch["microseconds"] = MedianDuration(subgraph.runs, i);
    launch["last_start_microseconds"] = subgraph.runs.back()[i].start;
    launch["last_microseconds"] = subgraph.runs.back()[i].duration;
  }
  return json;
}

}  // namespace

std::string ToJson(const Report& report) {
  Json json = {{"version", kReportVersion},
               {"device", report.device ? DeviceJson(*report.device) : Json()},
               {"features", report.features},
               {"declined", Json::array()},
               {"subgraphs", Json::array()},
               {"programs_from_source", report.programs_from_source},
               {"programs_from_cache", report.programs_from_cache},
               {"kernels_from_source", report.kernels_from_source},
               {"kernels_from_cache", report.kernels_from_cache},
               {"tuning", Json::array()},
               {"tuned_now", report.tuned_now},
               {"tuning_failures", report.tuning_failures}};
  if (!report.device) json["no_device_reason"] = report.no_device_reason;
  for (const DeclinedLayer& layer : report.declined) {
    json["declined"].push_back({{"type", layer.type}, {"reason", layer.reason}});
  }
  for (const TuningResult& result : report.tuning) {
    json["tuning"].push_back({{"key", result.key},
                              {"schedule", result.schedule},
                              {"level", result.level},
                              {"microseconds", result.microseconds},
                              {"default_microseconds", result.default_microseconds}});
  }

  size_t launches = 0;
  size_t arena = 0;
  size_t arena_lower_bound = 0;
  size_t weights = 0;
  for (const Report::Subgraph& subgraph : report.subgraphs) {
    json["subgraphs"].push_back(SubgraphJson(subgraph));
    launches += subgraph.plan.run.size();
    // The subgraphs share one arena.
    arena = std::max(arena, subgraph.plan.arena_bytes);
    arena_lower_bound = std::max(arena_lower_bound, subgraph.plan.arena_lower_bound_bytes);
    for (const Block& block : subgraph.plan.blocks)
      weights += block.role == Block::Role::kWeights ? block.bytes : 0;
  }
  json["launches"] = launches;
  json["arena_bytes"] = arena;
  json["arena_lower_bound_bytes"] = arena_lower_bound;
  json["weight_bytes"] = weights;
  return Dump(json, 1) + "\n";
}

void WriteReport(const Report& report, const std::string& path) noexcept {
  try {
    ReplaceFile(path, ToJson(report));
  } catch (const std::exception& error) {
    Warn("there is no report: {}", error.what());
  }
}

std::string EscapeJson(std::string_view text) {
  const std::string quoted = Dump(Json(text), -1);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace clfuse
