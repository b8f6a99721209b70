#include "tuning/tuner.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "support/files.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "tuning/race.hpp"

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
  const DeviceFamily family = ProfileAs(device.profile, options.device_family).family;
  if (family != device.profile.family) name += fmt::format(" as {}", NameOf(family));
  if (options.AllowsFastMath()) name += " with fast math";
  return name;
}

}  // namespace

Tuner::Tuner(std::shared_ptr<Device> device, const Options& options)
    : device_(std::move(device)),
      options_(options),
      device_name_(TunedDeviceName(device_->Info(), options)),
      path_(TuningPath(options)) {
  ReadResults();
}

void Tuner::ReadResults() {
  if (path_.empty()) return;
  try {
    TuningResults results = ParseTuningFile(ReadFile(path_), device_name_);
    results.merge(stored_);
    stored_ = std::move(results);
  } catch (const Error& error) {
    Warn("ignoring the tuning file: {}", error.what());
    path_.clear();
  }
}

Plan Tuner::Compile(const ir::Graph& graph, const DeviceProfile& profile, CompileOptions options) {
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
  options.chooser = options_.tuning_level > 0 || !stored_.empty() ? this : nullptr;
  return clfuse::Compile(graph, profile, options);
}

std::optional<size_t> Tuner::StoredPick(const ScheduleChoice& choice) const {
  const auto result = stored_.find(choice.key);
  if (result == stored_.end() || result->second.level < options_.tuning_level) return std::nullopt;
  const auto found = std::find(choice.candidates.begin(), choice.candidates.end(), result->second.schedule);
  if (found == choice.candidates.end()) return std::nullopt;
  return found - choice.candidates.begin();
}

bool Tuner::NeedsTuning(const ScheduleChoice& choice) const {
  return options_.tuning_level > 0 && choice.candidates.size() > 1 && !StoredPick(choice);
}

size_t Tuner::Choose(const ScheduleChoice& choice) {
  if (NeedsTuning(choice)) {
    // Two races at once would spoil each other's times. Whoever we waited for may have run this one.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    ReadResults();
    if (NeedsTuning(choice)) Tune(choice);
  }
  const std::optional<size_t> pick = StoredPick(choice);
  if (pick) in_use_[choice.key] = stored_.at(choice.key);
  return pick.value_or(0);
}

void Tuner::Tune(const ScheduleChoice& choice) {
  RaceResult race;
  try {
    race = Race(device_, options_, choice, kCandidatesTimed[options_.tuning_level]);
  } catch (const Error& error) {
    Warn("cannot tune {}: {}", choice.key, error.what());
    return;
  }
  for (const auto& [candidate, microseconds] : race.microseconds) {
    Append(options_.tuning_log, fmt::format("clfuse-tuning-log-1\t{}\t{}\t{:.3f}\t{}\t{}", choice.key,
                                            choice.candidates[candidate], microseconds, device_name_,
                                            choice.features ? choice.features(candidate) : ""));
  }
  const TuningResult& result =
      stored_[choice.key] = {choice.key, choice.candidates[race.winner], options_.tuning_level,
                             race.microseconds.at(race.winner), race.microseconds.at(0)};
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

std::vector<TuningResult> Tuner::ResultsInUse() const {
  std::vector<TuningResult> results;
  results.reserve(in_use_.size());
  for (const auto& entry : in_use_) results.push_back(entry.second);
  return results;
}

}  // namespace clfuse
