#include "compiler/schedule_choice.hpp"

#include <algorithm>

#include "compiler/passes/cost.hpp"
#include "compiler/schedule/advisor.hpp"
#include "compiler/schedule/short_launches.hpp"
#include "compiler/trial.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// Lets the chooser pick among `schedules` for one task of the launch.
Schedule Ask(ScheduleChooser& chooser, const TaskGroup& launch, size_t part,
             const std::vector<Schedule>& schedules, const std::vector<TaskGroup>& earlier,
             const ScheduleContext& context) {
  const Task& task = launch[part].task;
  ScheduleChoice choice{.key = KeyOf(task, context),
                        .candidates = {schedules.begin(), schedules.end()},
                        .trial = [&](size_t candidate) {
                          TaskGroup trial = launch;
                          trial[part].schedule = schedules.at(candidate);
                          return TrialPlan(trial, earlier, context);
                        }};
  if (std::holds_alternative<TileSchedule>(schedules.front())) {
    choice.features = [&](size_t candidate) {
      const TileProblem problem = TileProblem::Of(task.stages.front(), context.buffers);
      return Features::Of(problem, std::get<TileSchedule>(schedules.at(candidate)), context).Describe();
    };
  }
  return schedules.at(chooser.Choose(choice));
}

// A member of a megakernel takes groups of `member_size`. The schedules of other sizes are left to the
// chooser.
std::vector<Schedule> RankForLaunch(const Task& task, const ScheduleContext& context, int member_size,
                                    bool has_chooser) {
  if (context.group_size != 0 || member_size == 0) return RankSchedules(task, context);
  ScheduleContext member = context;
  member.group_size = member_size;
  std::vector<Schedule> schedules = RankSchedules(task, member);
  if (!has_chooser && !schedules.empty()) return schedules;
  schedules.resize(std::min<size_t>(schedules.size(), 1));
  for (const Schedule& schedule : RankSchedules(task, context)) {
    if (schedules.empty() || schedule != schedules.front()) schedules.push_back(schedule);
  }
  return schedules;
}

// Of a task that may share its launch.
int64_t GroupsOf(const ScheduledTask& scheduled, const Buffers& buffers) {
  const Stage& stage = scheduled.task.stages.front();
  if (const auto* tile = std::get_if<TileSchedule>(&scheduled.schedule))
    return TileProblem::Of(stage, buffers).Groups(*tile);
  if (const auto* rows = std::get_if<RowSchedule>(&scheduled.schedule))
    return CeilDiv(scheduled.task.rows, rows->rows_per_group);
  const auto& map = std::get<MapSchedule>(scheduled.schedule);
  return CeilDiv(ir::ElementCount(stage.shape), int64_t{map.width} * map.tile * map.repeats * map.group_size);
}

}  // namespace

void ChooseSchedules(TaskGroup& launch, const std::vector<TaskGroup>& earlier, ScheduleContext context,
                     int member_size, ScheduleChooser* chooser) {
  const Machine machine = Machine::Of(context.device);
  const auto busy_ns = [&](const ScheduledTask& scheduled) {
    return LaunchAloneNs(scheduled.task.stages.front(), machine) - machine.launch_ns;
  };
  double total_ns = 0;
  for (const ScheduledTask& scheduled : launch) total_ns += busy_ns(scheduled);
  if (!IsShort(launch, context.device)) member_size = 0;
  if (launch.size() > 1) context.group_size = member_size != 0 ? member_size : context.GroupSizes().front();
  // The chooser settles the longest task first.
  std::ranges::stable_sort(launch, std::greater{}, busy_ns);

  std::vector<std::vector<Schedule>> ranked;
  for (ScheduledTask& scheduled : launch) {
    context.share = busy_ns(scheduled) / total_ns;
    scheduled.schedule =
        ranked.emplace_back(RankForLaunch(scheduled.task, context, member_size, chooser != nullptr)).front();
  }
  for (size_t part = 0; chooser != nullptr && part < launch.size(); ++part) {
    if (launch[part].task.Prepares() || ranked[part].size() == 1) continue;
    context.share = busy_ns(launch[part]) / total_ns;
    launch[part].schedule = Ask(*chooser, launch, part, ranked[part], earlier, context);
  }
  // Work-groups start in order, so the slowest go first.
  std::ranges::stable_sort(launch, std::greater{}, [&](const ScheduledTask& scheduled) {
    return busy_ns(scheduled) / static_cast<double>(GroupsOf(scheduled, context.buffers));
  });
}

}  // namespace clfuse
