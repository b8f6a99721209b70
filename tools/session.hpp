#pragma once

#include <armnn/IRuntime.hpp>
#include <string>
#include <vector>

#include "tools/data/file.hpp"
#include "tools/data/tensor.hpp"
#include "tools/json.hpp"
#include "tools/models/model.hpp"
#include "tools/target.hpp"

namespace clfuse::tools {

// Throws, naming what is missing, unless the runtime has all of the target's backends.
armnn::IRuntimePtr CreateRuntime(const Target& target);

// A model loaded into an Arm NN runtime of its own. Arm NN's list of backends belongs to the process, so only
// one session may live at a time.
class Session {
 public:
  Session(const Model& model, std::vector<Tensor> inputs, const Target& target);

  // Returns the milliseconds that one EnqueueWorkload took.
  double Run();
  const std::vector<Tensor>& outputs() const { return outputs_; }

  // Of Optimize and LoadNetwork together.
  double load_ms() const { return load_ms_; }

  // The plugin's report (docs/formats.md), or null if the model runs on another backend.
  const Json& report() const { return report_; }
  // Unloads the model, which adds the kernels' times to the report.
  void Unload();

  // The OpenCL device's name, or else the backend's.
  std::string Device() const;

 private:
  void Load(const Model& model);
  void ReadReport();

  Target target_;
  TemporaryFolder scratch_;
  armnn::IRuntimePtr runtime_{nullptr, nullptr};
  armnn::NetworkId id_ = 0;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  armnn::InputTensors bound_inputs_;
  armnn::OutputTensors bound_outputs_;
  double load_ms_ = 0;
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

// What CpuRef computes in full precision.
std::vector<Tensor> ReferenceOutputs(const Model& model, const std::vector<Tensor>& inputs,
                                     const Target& target);

// The largest relative error that rounding explains, for a model and the target's precision.
double DefaultTolerance(const Model& model, const Target& target);

}  // namespace clfuse::tools
