#pragma once

#include <vector>

#include "compiler/schedule/candidates.hpp"
#include "compiler/schedule/chooser.hpp"
#include "compiler/schedule/launches.hpp"

namespace clfuse {

// Gives each task of `launch` its schedule, and puts them in the order in which they should start. `earlier`
// has the launches before it, `member_size` is MemberGroupSize's, and `chooser` may be null.
void ChooseSchedules(TaskGroup& launch, const std::vector<TaskGroup>& earlier, ScheduleContext context,
                     int member_size, ScheduleChooser* chooser);

}  // namespace clfuse
