#pragma once

#include "compiler/schedule/candidates.hpp"

namespace clfuse {

// RankSchedules for a contraction that has a launch, or a part of one, to itself.
std::vector<Schedule> TileSchedules(const Task& task, const ScheduleContext& context);

}  // namespace clfuse
