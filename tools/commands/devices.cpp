#include <fmt/core.h>

#include "memory/route.hpp"
#include "runtime/device_list.hpp"
#include "support/options.hpp"
#include "tools/commands/result.hpp"
#include "tools/hosts/armnn/host.hpp"
#include "tools/hosts/python/host.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// The route that is tried first, or "none".
std::string_view ImportRoute(const DeviceInfo& device, MemorySource source) {
  Options options;
  ApplyEnvironment(options);
  const std::vector<Route> routes = RoutesFor(device, source, options.transfer);
  return routes.empty() ? "none" : NameOf(routes.front());
}

Json DescribeDevice(const DeviceInfo& device) {
  return {{"index", device.index},
          {"name", device.name},
          {"type", device.type},
          {"family", NameOf(device.profile.family)},
          {"vendor", device.vendor},
          {"platform", device.platform},
          {"version", device.version},
          {"driver_version", device.driver_version},
          {"compute_units", device.profile.compute_units},
          {"memory_bytes", device.memory_bytes},
          {"shares_host_memory", device.shares_host_memory},
          {"import",
           {{"host", ImportRoute(device, MemorySource::kHost)},
            {"dma_buf", ImportRoute(device, MemorySource::kDmaBuf)},
            {"protected", ImportRoute(device, MemorySource::kProtectedDmaBuf)}}},
          {"extensions", device.extensions},
          {"defect", device.defect}};
}

std::string ListOfDevices(const Json& result) {
  std::string text;
  for (const Json& device : result["devices"]) {
    const auto field = [&](const char* name) { return Printable(device.value(name, "")); };
    text += fmt::format("{} {}: {} ({}, {} compute units, {})\n     {}, driver {}\n",
                        device["index"] == result["selected"] ? '*' : ' ', device.value("index", 0),
                        field("name"), field("type"), device.value("compute_units", 0),
                        FormatBytes(device["memory_bytes"]), field("platform"), field("driver_version"));
    const Json& import = device["import"];
    text += fmt::format("     import of host memory: {}; of a dma-buf: {}; of a protected one: {}\n",
                        import.value("host", ""), import.value("dma_buf", ""), import.value("protected", ""));
    if (!field("defect").empty()) text += fmt::format("     unusable: {}\n", field("defect"));
  }
  return text;
}

// One that is missing is no fault of the set-up, since nobody needs all hosts.
Json DescribePythonHost(const Host& host) try {
  return {{"name", host.name}, {"version", VersionInPython(host)}, {"problem", nullptr}};
} catch (const Error& error) {
  return {{"name", host.name}, {"version", nullptr}, {"problem", error.what()}};
}

}  // namespace

int Devices(const Arguments& arguments) {
  const bool has_armnn = !ArmNnVersion().empty();
  Json result{{"devices", Json::array()},
              {"selected", nullptr},
              {"armnn", has_armnn ? Json(ArmNnVersion()) : Json()},
              {"backend_folder", has_armnn ? Json(BackendFolder(arguments.target)) : Json()},
              {"hosts", Json::array()},
              {"problem", nullptr}};
  try {
    Options options;
    ApplyEnvironment(options);
    const std::vector<DeviceInfo> devices = ListDevices(options);
    for (const DeviceInfo& device : devices) result["devices"].push_back(DescribeDevice(device));
    result["selected"] = SelectDevice(devices, options.device).index;
    if (has_armnn) RequireArmNnPlugin(arguments.target);
  } catch (const NoDevice& error) {
    constexpr const char* kSteps[] = {"loader", "driver", "device", "selection"};
    result["problem"] = {{"step", kSteps[static_cast<size_t>(error.BrokenStep())]},
                         {"message", error.what()}};
  } catch (const Error& error) {
    result["problem"] = {{"step", "plugin"}, {"message", error.what()}};
  }

  const Json problem = result["problem"];
  std::string text = ListOfDevices(result);
  const auto add_line = [&](const std::string& line) { text += Printable(line) + "\n"; };
  if (problem.is_null()) {
    for (const Host* host : {&kOnnxRuntime, &kLiteRt}) {
      const Json& found = result["hosts"].emplace_back(DescribePythonHost(*host));
      add_line(found["problem"].is_null()
                   ? fmt::format("{} {} is installed", host->title, found.value("version", ""))
                   : found.value("problem", ""));
    }
    if (has_armnn)
      add_line(fmt::format("Arm NN (library {}) loads the plugin from {}", ArmNnVersion(),
                           BackendFolder(arguments.target)));
  } else {
    add_line(fmt::format("Problem with the {}: {}", problem.value("step", ""), problem.value("message", "")));
  }
  PrintResult(arguments, result, text);
  return problem.is_null() ? 0 : 1;
}

}  // namespace clfuse::tools
