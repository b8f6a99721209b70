#include "compiler/compile.hpp"

#include <algorithm>

#include "compiler/algorithm_choice.hpp"
#include "compiler/codegen/assemble.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/passes/attention.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/from_graph.hpp"
#include "compiler/passes/fusion.hpp"
#include "compiler/passes/layouts.hpp"
#include "compiler/passes/live_points.hpp"
#include "compiler/passes/prologues.hpp"
#include "compiler/passes/shared_kernels.hpp"
#include "compiler/passes/split_reductions.hpp"
#include "compiler/passes/tasks.hpp"
#include "compiler/schedule/advisor.hpp"
#include "compiler/schedule/attention_candidates.hpp"
#include "compiler/trial.hpp"
#include "support/error.hpp"

namespace clfuse {
namespace {

std::vector<Task> Fuse(const ir::Graph& graph, Buffers& buffers, const DeviceProfile& device,
                       const CompileOptions& options) {
  std::vector<Stage> stages = StagesOf(graph, buffers, options.fuse);
  RemoveDeadStores(stages, buffers);
  if (options.fuse) {
    RecognizeAttention(stages, buffers, [&](const Stage& stage) {
      return BoundaryOf(stage, buffers).size() <= MaxBoundaryBuffers(device) &&
             !AttentionSchedules(stage, {buffers, device}).empty();
    });
    RemoveDeadStores(stages, buffers);
  }
  ChooseLayouts(graph, stages, buffers);
  // Winograd's transforms would mix padding into results.
  if (options.fast_math && !graph.SizesInput()) {
    ApplyWinograd(stages, buffers, device, [&](const WindowProduct& product) {
      return ChoosesWinograd(product, device, options.chooser);
    });
  }
  if (options.fuse) {
    // A map that took in its operands may fit another producer.
    for (const auto pass : {FuseIntoProducers, MergeSmallParts, FuseIntoConsumers, FuseIntoProducers}) {
      pass(stages, buffers, device);
      RemoveDeadStores(stages, buffers);
    }
  }
  SplitLongReductions(stages, buffers, device);
  std::vector<Task> tasks = FormTasks(std::move(stages), buffers, device, options.fuse);
  FoldScanStorage(tasks, buffers);
  FindPrivateBuffers(tasks, buffers);
  ShareKernelsOfTinyMaps(tasks, device);
  if (graph.SizesInput()) FindLivePoints(tasks, buffers);
  if (options.fuse) {
    ScheduleContext shared{buffers, device, options.fast_math};
    shared.group_size = shared.GroupSizes().front();
    FoldIntoPrologues(tasks, buffers, device,
                      [&](const Task& task) { return !RankSchedules(task, shared).empty(); });
  }
  return tasks;
}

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

void ChooseSchedules(TaskGroup& launch, const std::vector<TaskGroup>& earlier, ScheduleContext context,
                     ScheduleChooser* chooser) {
  const Machine machine = Machine::Of(context.device);
  const auto busy_ns = [&](const ScheduledTask& scheduled) {
    return LaunchAloneNs(scheduled.task.stages.front(), machine) - machine.launch_ns;
  };
  double total_ns = 0;
  for (const ScheduledTask& scheduled : launch) total_ns += busy_ns(scheduled);
  if (launch.size() > 1) context.group_size = context.GroupSizes().front();
  // Work-groups start in order, so the longest task goes first.
  std::ranges::stable_sort(launch, std::greater{}, busy_ns);

  std::vector<std::vector<Schedule>> ranked;
  for (ScheduledTask& scheduled : launch) {
    context.share = busy_ns(scheduled) / total_ns;
    scheduled.schedule = ranked.emplace_back(RankSchedules(scheduled.task, context)).front();
  }
  for (size_t part = 0; chooser != nullptr && part < launch.size(); ++part) {
    if (launch[part].task.Prepares() || ranked[part].size() == 1) continue;
    context.share = busy_ns(launch[part]) / total_ns;
    launch[part].schedule = Ask(*chooser, launch, part, ranked[part], earlier, context);
  }
}

}  // namespace

void RequireDeviceFits(const ir::Graph& graph, const DeviceProfile& device) {
  if (device.has_long) return;
  bool needs_long = false;
  std::set<int> seen;
  for (std::vector<int> pending = graph.Outputs(); !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    std::ranges::copy(graph.SourcesOf(id), std::back_inserter(pending));
    const ir::TensorNode& tensor = graph.Tensors()[static_cast<size_t>(id)];
    needs_long = needs_long || ValueTypeOf(tensor.type) == ir::ValueType::kLong;
    Visit(ExpressionsOf(tensor.definition),
          [&](const ir::Expr& expr) { needs_long = needs_long || expr->type == ir::ValueType::kLong; });
  }
  Require(!needs_long, "this needs 64-bit integers, which the device lacks");
}

Plan Compile(const ir::Graph& graph, const DeviceProfile& device, const CompileOptions& options) {
  Verify(graph);
  RequireDeviceFits(graph, device);
  Buffers buffers = BuffersOf(graph, options.aligned_tensors);
  std::vector<Task> tasks = Fuse(graph, buffers, device, options);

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
