#pragma once

#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

struct ScheduledTask {
  Task task;
  Schedule schedule{};
};

// Independent tasks that run side by side in one launch, with one work-group size.
using TaskGroup = std::vector<ScheduledTask>;

// Orders the tasks into launches, and leaves their schedules to be chosen. With `side_by_side`, a GPU's tasks
// run as early as they can and share launches: sibling convolutions, and the branches that follow them.
std::vector<TaskGroup> GroupIntoLaunches(std::vector<Task> tasks, const Buffers& buffers,
                                         const DeviceProfile& device, bool side_by_side);

// Lets a result overwrite an operand that is read for the last time, at the same place.
void ReuseOperandsInPlace(std::vector<TaskGroup>& launches, const Buffers& buffers);

}  // namespace clfuse
