#pragma once

#include <cstdint>

#include "compiler/schedule/launches.hpp"

namespace clfuse {

// The most of a launch's work-groups, and of its scan's steps, that one submission may run, for a device that
// kills long jobs.
struct LaunchLimit {
  int64_t groups = INT64_MAX;
  int64_t steps = INT64_MAX;

  static LaunchLimit Of(const TaskGroup& launch, int64_t groups, const DeviceProfile& device);
};

// Whether a scan's steps would take too long for one submission.
bool RunsInSeveralLaunches(const Task& task, const DeviceProfile& device);

}  // namespace clfuse
