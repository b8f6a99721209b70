#include "compiler/compile.hpp"

#include <algorithm>

#include "compiler/codegen/assemble.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/fusion.hpp"
#include "compiler/passes/split_reductions.hpp"
#include "compiler/passes/stages.hpp"
#include "compiler/passes/tasks.hpp"
#include "compiler/trial.hpp"

namespace clfuse {
namespace {

std::vector<Task> Fuse(const ir::Graph& graph, Buffers& buffers, const DeviceProfile& device, bool fuse) {
  std::vector<Stage> stages = StagesOf(graph, buffers, fuse);
  RemoveDeadStores(stages, buffers);
  if (fuse) {
    // A map that took in its operands may fit another producer.
    for (const auto pass : {FuseIntoProducers, FuseIntoConsumers, FuseIntoProducers}) {
      pass(stages, buffers, device);
      RemoveDeadStores(stages, buffers);
    }
  }
  SplitLongReductions(stages, buffers, device);
  std::vector<Task> tasks = FormTasks(std::move(stages), buffers, device, fuse);
  FoldScanStorage(tasks, buffers);
  return tasks;
}

Schedule Choose(const Task& task, const std::vector<TaskGroup>& earlier, const Setting& setting,
                ScheduleChooser* chooser) {
  const std::vector<Schedule> schedules = RankSchedules(task, setting);
  if (chooser == nullptr || task.Prepares() || schedules.size() == 1) return schedules.front();
  ScheduleChoice choice{.key = KeyOf(task, setting), .candidates = {}, .trial = [&](size_t candidate) {
                          return TrialPlan({task, schedules.at(candidate)}, earlier, setting);
                        }};
  std::ranges::transform(schedules, std::back_inserter(choice.candidates), Describe);
  return schedules.at(chooser->Choose(choice));
}

void ChooseSchedules(TaskGroup& launch, const std::vector<TaskGroup>& earlier, Setting setting,
                     ScheduleChooser* chooser) {
  const Machine machine = Machine::Of(setting.device);
  const auto busy_ns = [&](const ScheduledTask& scheduled) {
    return LaunchAloneNs(scheduled.task.stages.front(), machine) - machine.launch_ns;
  };
  double total_ns = 0;
  for (const ScheduledTask& scheduled : launch) total_ns += busy_ns(scheduled);
  if (launch.size() > 1) setting.group_size = setting.GroupSizes().front();
  // Work-groups start in order, so the longest task goes first.
  std::ranges::stable_sort(launch, std::greater{}, busy_ns);
  for (ScheduledTask& scheduled : launch) {
    setting.share = busy_ns(scheduled) / total_ns;
    scheduled.schedule = Choose(scheduled.task, earlier, setting, chooser);
  }
}

}  // namespace

Plan Compile(const ir::Graph& graph, const DeviceProfile& device, const CompileOptions& options) {
  Verify(graph);
  Buffers buffers = BuffersOf(graph);
  std::vector<Task> tasks = Fuse(graph, buffers, device, options.fuse);

  std::vector<TaskGroup> launches;
  for (TaskGroup& launch : GroupIntoLaunches(std::move(tasks), buffers, device, options.fuse)) {
    ChooseSchedules(launch, launches, {buffers, device, options.fast_math}, options.chooser);
    launches.push_back(std::move(launch));
  }
  ReuseOperandsInPlace(launches, buffers);
  return Assemble(launches, std::move(buffers), {graph.Inputs(), graph.Outputs(), graph.Layers()}, device,
                  options.fast_math);
}

}  // namespace clfuse
