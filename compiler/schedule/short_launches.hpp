#pragma once

#include "compiler/schedule/candidates.hpp"
#include "compiler/schedule/launches.hpp"

namespace clfuse {

// Whether a launch may be a member of a megakernel. A long one would lose more by the other members'
// registers than it saves.
bool IsShort(const TaskGroup& launch, const DeviceProfile& device);

// The size of group that the members of megakernels should have, since a smaller one wastes its spare places.
// Zero if there should be none: they pay only where the device runs the launches faster than the host issues
// them.
int MemberGroupSize(const std::vector<TaskGroup>& launches, const ScheduleContext& context);

}  // namespace clfuse
