#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/compile.hpp"
#include "runtime/device.hpp"
#include "support/options.hpp"
#include "tuning/tuning_file.hpp"

namespace clfuse {

// Chooses schedules: from the tuning file, and above TuningLevel 0 by timing what that lacks.
// Trouble with a file or a candidate never fails the load.
class Tuner : public ScheduleChooser {
 public:
  Tuner(std::shared_ptr<Device> device, const Options& options);

  // clfuse::Compile with this chooser. Logs its progress, and what became of the stored results.
  Plan Compile(const ir::Graph& graph, const DeviceProfile& profile, CompileOptions options);

  // Whether it may take other schedules than the compiler's own.
  bool MayOverrule() const { return options_.tuning_level > 0 || !stored_.empty(); }
  size_t Choose(const ScheduleChoice& choice) override;

  std::vector<TuningResult> ResultsInUse() const;
  size_t TunedNow() const { return tuned_now_; }
  // One message for each key that could not be tuned.
  std::vector<std::string> Failures() const;

 private:
  // Returns the other devices that the file has results of.
  std::set<std::string> ReadResults();
  void LogStoredResults() const;
  // The index of the stored schedule, if the compiler still offers it and this level asks for no better.
  std::optional<size_t> StoredPick(const ScheduleChoice& choice) const;
  bool NeedsTuning(const ScheduleChoice& choice) const;
  void Tune(const ScheduleChoice& choice);
  // Gives up on a file that cannot be written, by clearing `path`.
  static void Append(std::string& path, const std::string& line);

  std::shared_ptr<Device> device_;
  Options options_;
  std::string device_name_;
  std::string path_;
  TuningResults stored_;
  TuningResults in_use_;
  // Keys whose stored schedule the compiler no longer offers.
  std::set<std::string> stale_;
  // By key.
  std::map<std::string, std::string> failures_;
  size_t tuned_now_ = 0;
  size_t to_tune_ = 0;
};

}  // namespace clfuse
