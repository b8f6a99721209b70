#include "tuning/tuner.hpp"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "compiler/schedule/schedule_text.hpp"
#include "runtime/features.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "tuning/measure.hpp"

namespace clfuse {
namespace {

// By TuningLevel.
constexpr size_t kCandidatesTimed[] = {1, 4, 16, SIZE_MAX};

// Tells `visit` of every choice, and changes none.
class ChoiceVisitor : public ScheduleChooser {
 public:
  explicit ChoiceVisitor(std::function<void(const ScheduleChoice&)> visit) : visit_(std::move(visit)) {}
  size_t Choose(const ScheduleChoice& choice) override {
    visit_(choice);
    return 0;
  }

 private:
  std::function<void(const ScheduleChoice&)> visit_;
};

std::string TuningPath(const Options& options) {
  if (!options.tuning_file.empty()) return options.tuning_file;
  const std::string folder = OpenCacheFolder(options);
  return folder.empty() ? "" : folder + "/tuning.txt";
}

// Results hold only for the candidates and the arithmetic that they were measured with.
std::string TunedDeviceName(const DeviceInfo& device, const Options& options) {
  std::string name = OneLine(device.name);
  const DeviceProfile profile = ProfileAs(device.profile, options.device_family);
  if (profile.family != device.profile.family) name += fmt::format(" as {}", RowOf(profile.family).name);
  if (options.AllowsFastMath()) name += " with fast math";
  for (const Feature feature : kFeatures) {
    if (Offers(profile, feature) && IsDisabled(options, feature))
      name += fmt::format(" without {}", NameOf(feature));
  }
  return name;
}

}  // namespace

Tuner::Tuner(std::shared_ptr<Device> device, const Options& options)
    : device_(std::move(device)),
      options_(options),
      device_name_(TunedDeviceName(device_->Info(), options)),
      path_(TuningPath(options)) {
  const std::set<std::string> others = ReadResults();
  // Above level 0 the file is about to be filled.
  if (options.tuning_file.empty() || options.tuning_level > 0 || path_.empty() || !stored_.empty()) return;
  if (std::error_code error; !std::filesystem::exists(path_, error)) {
    WarnOnce(fmt::format("the tuning file {} does not exist, and TuningLevel 0 will not make it", path_));
  } else {
    WarnOnce(fmt::format(
        "the tuning file {} has no result for \"{}\"{}", path_, device_name_,
        others.empty() ? " or any other device. It must be UTF-8 text that clfuse has written"
                       : fmt::format(", only for \"{}\"", Join({others.begin(), others.end()}, "\", \""))));
  }
}

std::set<std::string> Tuner::ReadResults() try {
  if (path_.empty()) return {};
  TuningFile file = ParseTuningFile(ReadFile(path_), device_name_);
  if (!file.damaged_lines.empty()) {
    WarnOnce(fmt::format("ignoring damaged lines of the tuning file {}: {} in all, the first of them line {}",
                         path_, file.damaged_lines.size(), file.damaged_lines.front()));
  }
  file.results.merge(stored_);
  stored_ = std::move(file.results);
  return file.other_devices;
} catch (const Error& error) {
  Warn("ignoring the tuning file: {}", error.what());
  path_.clear();
  return {};
}

Plan Tuner::Compile(const ir::Graph& graph, const DeviceProfile& profile, CompileOptions options) {
  // No one length stands for a class of shapes.
  if (graph.SizesInput()) return clfuse::Compile(graph, profile, options);
  if (options_.tuning_level > 0) {
    std::set<std::string> keys;
    ChoiceVisitor counter([&](const ScheduleChoice& choice) {
      if (NeedsTuning(choice)) keys.insert(choice.key);
    });
    options.chooser = &counter;
    clfuse::Compile(graph, profile, options);
    to_tune_ = tuned_now_ + keys.size();
  }
  // Without a chooser the compiler need not name its choices.
  options.chooser = MayOverrule() ? this : nullptr;
  Plan plan = clfuse::Compile(graph, profile, options);
  if (!stored_.empty()) LogStoredResults();
  return plan;
}

void Tuner::LogStoredResults() const {
  const auto others = std::ranges::count_if(stored_, [&](const auto& entry) {
    return !in_use_.contains(entry.first) && !stale_.contains(entry.first);
  });
  Log(LogLevel::kInfo, "of {} tuning results, {} are in use, {} are stale, and {} are for other work",
      stored_.size(), in_use_.size(), stale_.size(), others);
  if (!stale_.empty())
    WarnOnce(fmt::format("stale results in {}: {}. Their schedules no longer exist, so tune again", path_,
                         stale_.size()));
}

std::optional<size_t> Tuner::StoredPick(const ScheduleChoice& choice) const {
  const auto result = stored_.find(choice.key);
  if (result == stored_.end() || result->second.level < options_.tuning_level) return std::nullopt;
  const auto found =
      std::find(choice.candidates.begin(), choice.candidates.end(), ParseCandidate(result->second.schedule));
  if (found == choice.candidates.end()) return std::nullopt;
  return found - choice.candidates.begin();
}

bool Tuner::NeedsTuning(const ScheduleChoice& choice) const {
  return options_.tuning_level > 0 && choice.candidates.size() > 1 && !StoredPick(choice) &&
         !failures_.contains(choice.key);
}

size_t Tuner::Choose(const ScheduleChoice& choice) {
  if (NeedsTuning(choice)) {
    // Two measurements at once would spoil each other's times. Whoever we waited for may have made this one.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    ReadResults();
    if (NeedsTuning(choice)) Tune(choice);
  }
  const std::optional<size_t> pick = StoredPick(choice);
  if (pick) {
    in_use_[choice.key] = stored_.at(choice.key);
    stale_.erase(choice.key);
  } else if (options_.tuning_level == 0 && stored_.contains(choice.key) && !in_use_.contains(choice.key)) {
    stale_.insert(choice.key);
  }
  return pick.value_or(0);
}

void Tuner::Tune(const ScheduleChoice& choice) {
  Measurements measured;
  try {
    measured = MeasureCandidates(device_, options_, choice, kCandidatesTimed[options_.tuning_level]);
  } catch (const Error& error) {
    Warn("{}", failures_[choice.key] = fmt::format("cannot tune {}: {}", choice.key, error.what()));
    return;
  }
  for (const auto& [candidate, microseconds] : measured.microseconds) {
    Append(options_.tuning_log, fmt::format("clfuse-tuning-log-1\t{}\t{}\t{:.3f}\t{}\t{}", choice.key,
                                            Describe(choice.candidates[candidate]), microseconds,
                                            device_name_, choice.features ? choice.features(candidate) : ""));
  }
  const TuningResult& result =
      stored_[choice.key] = {choice.key, Describe(choice.candidates[measured.fastest]), options_.tuning_level,
                             measured.microseconds.at(measured.fastest), measured.microseconds.at(0)};
  Append(path_, FormatTuningLine(device_name_, result));
  ++tuned_now_;
  Log(LogLevel::kInfo, "tuned {} of {}: {:.1f} to {:.1f} us with {}", tuned_now_,
      std::max(to_tune_, tuned_now_), result.default_microseconds, result.microseconds, result.schedule);
}

void Tuner::Append(std::string& path, const std::string& line) {
  try {
    if (!path.empty()) AppendLine(path, line);
  } catch (const Error& error) {
    Warn("tuning results are not saved: {}", error.what());
    path.clear();
  }
}

std::vector<std::string> Tuner::Failures() const {
  std::vector<std::string> messages;
  for (const auto& entry : failures_) messages.push_back(entry.second);
  return messages;
}

std::vector<TuningResult> Tuner::ResultsInUse() const {
  std::vector<TuningResult> results;
  results.reserve(in_use_.size());
  for (const auto& entry : in_use_) results.push_back(entry.second);
  return results;
}

}  // namespace clfuse
