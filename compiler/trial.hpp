#pragma once

#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "compiler/schedule/candidates.hpp"
#include "compiler/schedule/launches.hpp"

namespace clfuse {

// ScheduleChoice::key: the task's kind and sizes, and a hash of its arithmetic and context.
std::string KeyOf(const Task& task, const ScheduleContext& context);

// ScheduleChoice::trial: `trial` alone, after those launches of `earlier` that prepare its weights.
Plan TrialPlan(const TaskGroup& trial, const std::vector<TaskGroup>& earlier, const ScheduleContext& context);

}  // namespace clfuse
