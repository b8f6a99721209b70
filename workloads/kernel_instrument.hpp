#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "host_abi/profiler_event.hpp"
#include "runtime/executable.hpp"

namespace clfuse {

// One run of a subgraph as Arm NN's profiler shows it: the wall clock, and a time for each named launch.
class KernelInstrument : public armnn::Instrument {
 public:
  explicit KernelInstrument(std::shared_ptr<const std::vector<std::string>> launch_names)
      : launch_names_(std::move(launch_names)) {}

  void SetTimes(std::vector<LaunchTime> times) { times_ = std::move(times); }

  void Start() override { start_ = Clock::now(); }
  void Stop() override { stop_ = Clock::now(); }
  std::vector<armnn::Measurement> GetMeasurements() const override;
  const char* GetName() const override { return "OpenClKernelTimer"; }

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<const std::vector<std::string>> launch_names_;
  std::vector<LaunchTime> times_;
  Clock::time_point start_;
  Clock::time_point stop_;
};

}  // namespace clfuse
