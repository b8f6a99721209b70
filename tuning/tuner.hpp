#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/compile.hpp"
#include "runtime/device.hpp"
#include "support/options.hpp"
#include "tuning/tuning_file.hpp"

namespace clfuse {

// Chooses schedules for one load: from the tuning file, and above TuningLevel 0 by timing what that lacks.
// Trouble with a file or a candidate never fails the load.
class Tuner : public ScheduleChooser {
 public:
  Tuner(std::shared_ptr<Device> device, const Options& options);

  // clfuse::Compile with this chooser. Logs its progress at the level info.
  Plan Compile(const ir::Graph& graph, const DeviceProfile& profile, CompileOptions options);

  size_t Choose(const ScheduleChoice& choice) override;

  std::vector<TuningResult> ResultsInUse() const;
  size_t TunedNow() const { return tuned_now_; }

 private:
  void ReadResults();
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
  size_t tuned_now_ = 0;
  size_t to_tune_ = 0;
};

}  // namespace clfuse
