#include "tools/board/board_report.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "session/probe.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tools/board/item.hpp"

namespace clfuse::board {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kBoardReportVersion = 1;
// In the order of Finding::Verdict.
constexpr std::array kVerdictWords{"ok", "skipped", "wrong", "failed"};

std::vector<Item> AllItems() {
  std::vector<Item> items;
  for (const auto group : {KernelChecks, MemoryChecks, PeakMeasurements, NetworkTimings})
    std::ranges::move(group(), std::back_inserter(items));
  return items;
}

std::vector<Item> SelectItems(const std::vector<std::string>& only) {
  const auto covers = [](const std::string& wanted, const Item& item) {
    return item.name == wanted || (!item.on_request && item.name.starts_with(wanted + "/"));
  };
  std::vector<Item> items = AllItems();
  for (const std::string& wanted : only) {
    if (std::ranges::none_of(items, [&](const Item& item) { return covers(wanted, item); }))
      Fail("there is no item \"{}\": --list names them", OneLine(wanted));
  }
  std::erase_if(items, [&](const Item& item) {
    if (only.empty()) return item.on_request;
    return std::ranges::none_of(only, [&](const std::string& wanted) { return covers(wanted, item); });
  });
  return items;
}

// Nothing that names the machine or its user.
Json DescribeHost() {
  utsname system{};
  uname(&system);
  return {{"kernel", system.release},
          {"machine", system.machine},
          {"cores", std::thread::hardware_concurrency()}};
}

Json DescribeDevice(const DeviceInfo& device) {
  return {{"name", device.name},
          {"vendor", device.vendor},
          {"type", device.type},
          {"family", NameOf(device.profile.family)},
          {"version", device.version},
          {"driver_version", device.driver_version},
          {"platform", device.platform},
          {"platform_version", device.platform_version},
          {"compute_units", device.profile.compute_units},
          {"max_group_size", device.profile.max_group_size},
          {"local_memory_bytes", device.profile.local_memory_bytes},
          {"memory_bytes", device.memory_bytes},
          {"shares_host_memory", device.shares_host_memory},
          {"extensions", device.extensions}};
}

// Written before each step, so that it names the one in which a driver crashes or hangs.
class ReportFile {
 public:
  ReportFile(const Request& request, const DeviceInfo& device, std::FILE* progress)
      : path_(request.path),
        progress_(progress),
        json_{{"format", "clfuse-board"},
              {"version", kBoardReportVersion},
              {"clfuse_version", CLFUSE_VERSION},
              {"running", nullptr},
              {"passed", false},
              {"host", DescribeHost()},
              {"device", DescribeDevice(device)},
              {"schedules", RowOf(ProfileAs(device.profile, request.options.device_family).family).name},
              {"features", Json::object()},
              {"findings", Json::array()}} {
    fmt::print(progress_, "{} ({})\n", OneLine(device.name), OneLine(device.platform));
  }

  void Begin(const std::string& step) {
    json_["running"] = step;
    Write();
  }

  void AddFeatures(const std::map<std::string, std::string>& states) {
    json_["features"] = states;
    for (const auto& [feature, state] : states) fmt::print(progress_, "{:8}feature/{}\n", state, feature);
  }

  void Add(const std::string& item, const Finding& finding) {
    const char* const verdict = kVerdictWords.at(static_cast<size_t>(finding.verdict));
    json_["findings"].push_back({{"item", item},
                                 {"part", finding.part},
                                 {"verdict", verdict},
                                 {"detail", finding.detail},
                                 {"figures", finding.figures}});
    passed_ = passed_ && finding.verdict <= Finding::Verdict::kSkipped;

    std::string line = fmt::format("{:8}{:52}", verdict, item + " " + finding.part);
    for (const auto& [name, figure] : finding.figures) line += fmt::format(" {}={:.4g}", name, figure);
    if (finding.verdict != Finding::Verdict::kOk) line += " " + OneLine(finding.detail.substr(0, 200));
    fmt::print(progress_, "{}\n", line);
  }

  bool Finish() {
    json_["running"] = nullptr;
    json_["passed"] = passed_;
    Write();
    fmt::print(progress_, "{}. The report is {}\n", passed_ ? "All is right" : "Something is wrong", path_);
    return passed_;
  }

 private:
  void Write() const {
    std::fflush(progress_);
    ReplaceFile(path_, json_.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
  }

  std::string path_;
  std::FILE* progress_;
  Json json_;
  bool passed_ = true;
};

}  // namespace

std::string ListItems() {
  std::string list;
  for (const Item& item : AllItems()) list += item.name + (item.on_request ? " (only by name)\n" : "\n");
  return list;
}

bool WriteBoardReport(const Request& request, std::FILE* progress) {
  const std::vector<Item> items = SelectItems(request.only);
  const std::shared_ptr<Device> device = Device::Open(request.options);
  ReportFile file(request, device->Info(), progress);

  file.Begin("features");
  ProgramCache no_cache({.cache = false});
  ProbedProfile probed(device, ProfileAs(device->Info().profile, request.options.device_family), no_cache,
                       request.options);
  probed.ConfirmAll();
  file.AddFeatures(probed.States());

  const Subject subject{device, request.options, probed.Profile()};
  for (const Item& item : items) {
    file.Begin(item.name);
    Findings findings;
    try {
      findings = item.run(subject);
    } catch (const std::exception& error) {
      findings = {{.verdict = Finding::Verdict::kFailed, .detail = error.what()}};
    }
    for (const Finding& finding : findings) file.Add(item.name, finding);
  }
  return file.Finish();
}

}  // namespace clfuse::board
