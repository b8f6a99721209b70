#pragma once

#include <algorithm>
#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

// What a task's schedule has to fit.
struct ScheduleContext {
  const Buffers& buffers;
  const DeviceProfile& device;
  bool fast_math = false;
  // Where tasks share a launch: its work-group size, and this task's part of its work. Else 0 and 1.
  int group_size = 0;
  double share = 1;

  bool IsSerial() const { return device.Row().runs_groups_serially; }
  // The compute units that the task can count on.
  double Units() const { return std::max(device.compute_units * share, 1.0); }
  // The widest vector worth making.
  int MaxWidth() const;
  // The legal ones of the sizes that suit the device, the usual one first.
  std::vector<int> GroupSizes() const;
};

// The legal schedules, the most promising first. Only a prologue can leave none.
std::vector<Schedule> RankSchedules(const Task& task, const ScheduleContext& context);

}  // namespace clfuse
