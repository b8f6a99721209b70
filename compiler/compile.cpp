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
#include "compiler/schedule/attention_candidates.hpp"
#include "compiler/schedule/short_launches.hpp"
#include "compiler/schedule_choice.hpp"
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

Plan Compile(const ir::Graph& graph, const DeviceProfile& profile, const CompileOptions& options) {
  DeviceProfile device = profile;
  Verify(graph);
  RequireDeviceFits(graph, device);
  Buffers buffers = BuffersOf(graph, options.aligned_tensors);
  std::vector<Task> tasks = Fuse(graph, buffers, device, options);

  std::vector<TaskGroup> unscheduled = GroupIntoLaunches(std::move(tasks), buffers, device, options.fuse);
  const int member_size = options.fuse ? MemberGroupSize(unscheduled, {buffers, device}) : 0;
  if (member_size == 0) device.group_counter = GroupCounter::kNone;

  std::vector<TaskGroup> launches;
  for (TaskGroup& launch : unscheduled) {
    ChooseSchedules(launch, launches, {buffers, device, options.fast_math}, member_size, options.chooser);
    launches.push_back(std::move(launch));
  }
  ReuseOperandsInPlace(launches, buffers);
  return Assemble(launches, std::move(buffers), {graph.Inputs(), graph.Outputs(), graph.Layers()}, device,
                  options.fast_math);
}

}  // namespace clfuse
