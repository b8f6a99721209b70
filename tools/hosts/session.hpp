#pragma once

#include <string>
#include <vector>

#include "tools/data/file.hpp"
#include "tools/hosts/model.hpp"
#include "tools/json.hpp"

namespace clfuse::tools {

// A model loaded for a target, and what clfuse reports of it. Only one session may live at a time.
class Session {
 public:
  // Throws if the target is clfuse and it has no device: the fallback's results would mislead.
  Session(Model& model, std::vector<Tensor> inputs, const Target& target, const Taps& taps = {});

  // Returns the milliseconds that one inference took.
  double Run();
  // Of the last run. It runs only if there was none, since a model may keep state.
  std::vector<Tensor> Outputs();

  double load_ms() const { return load_ms_; }
  // Makes sure that the report has all kernels, and counts the time for that as the load's.
  void FinishCompiling();

  // The plugin's report (docs/formats.md), or null if the model does not run on clfuse.
  const Json& report() const { return report_; }
  // Unloads the model, which adds the kernels' times to the report.
  void Unload();

  // The OpenCL device's name, or else that of what runs the model.
  std::string Device() const;

 private:
  void ReadReport();

  Model& model_;
  Target target_;
  TemporaryFolder scratch_;
  std::unique_ptr<Runner> runner_;
  double load_ms_ = 0;
  bool has_run_ = false;
  Json report_;
};

struct Timing {
  double first_ms = 0;
  // Of the runs after the first.
  double median_ms = 0;
  double p95_ms = 0;
  size_t runs = 0;
};

// Times the first run and then `runs` more, or as many as start within `seconds`, but at least one.
Timing Measure(Session& session, size_t runs, double seconds);

// The median time of the host's CPU, measured likewise. A first run that takes seconds is the only one.
double MeasureCpu(Model& model, const std::vector<Tensor>& inputs, const Target& target, size_t runs,
                  double seconds);

// Loads the model and runs it once.
std::vector<Tensor> OutputsOn(Model& model, const std::vector<Tensor>& inputs, const Target& target,
                              const Taps& taps = {});

}  // namespace clfuse::tools
