#include "compiler/codegen/assemble.hpp"

#include <algorithm>
#include <set>

#include "compiler/codegen/megakernel.hpp"
#include "compiler/codegen/megakernel_choice.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/placement.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/features.cl.hpp"
#include "compiler/kernels/prelude.cl.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/schedule/launch_limit.hpp"
#include "compiler/schedule/schedule_text.hpp"
#include "compiler/schedule/short_launches.hpp"

namespace clfuse {
namespace {

// Correct rounding is free on a CPU. A GPU's fast math leaves it out, and corrects its quotients as the
// devices without it do.
DeviceProfile AsUsed(DeviceProfile device, bool fast_math) {
  if (fast_math && !device.Row().runs_groups_serially) device.has_exact_division = false;
  return device;
}

// A launch whose buffers have no places yet.
struct Draft {
  KernelWriter writer;
  Launch launch{};
  bool is_short = false;
};

void SetBuildSettings(const BufferUses& uses, const DeviceProfile& device, bool fast_math, Plan& plan) {
  bool uses_async_copies = false;
  for (const auto* phase : {&uses.prepare, &uses.run}) {
    for (const KernelWriter* kernel : *phase) {
      plan.uses_dot_product |= kernel->Features().dot_product;
      plan.uses_matrix_instructions |= kernel->Features().matrix_instructions;
      uses_async_copies |= kernel->Features().async_copies;
      plan.uses_warpgroups |= kernel->Features().warpgroups;
      plan.uses_shuffle |= kernel->Features().shuffle;
      plan.uses_half |= kernel->Features().half;
    }
  }
  const DotProduct dots = plan.uses_dot_product ? device.dot_product : DotProduct::kNone;
  const Shuffle shuffle = plan.uses_shuffle ? device.shuffle : Shuffle::kNone;
  plan.prelude = Blanks().Fill(kernels::kPrelude);
  const auto add = [&](bool wanted, std::string_view feature) {
    if (wanted) plan.prelude += Blanks().Fill(Section(kernels::kFeatures, feature));
  };
  add(dots == DotProduct::kArm, "arm_dot");
  add(uses_async_copies, "async_copies");
  add(plan.uses_matrix_instructions, "matrix_instructions");
  add(plan.uses_warpgroups, "warpgroups");
  add(plan.uses_half, "half");
  add(fast_math && device.has_matrix_instructions, "native_exp");
  add(plan.uses_megakernels,
      device.group_counter == GroupCounter::kNvidia ? "nvidia_counter" : "portable_counter");
  add(shuffle == Shuffle::kNvidia, "nvidia_shuffle");
  add(shuffle == Shuffle::kKhronos || shuffle == Shuffle::kIntel, "subgroups");
  add(shuffle == Shuffle::kKhronos, "khronos_shuffle");
  add(shuffle == Shuffle::kIntel, "intel_shuffle");
  plan.build_options =
      dots == DotProduct::kKhronos || shuffle == Shuffle::kKhronos ? "-cl-std=CL3.0" : "-cl-std=CL1.2";
  if (device.has_exact_division) plan.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
}

KernelPart Generate(const ScheduledTask& scheduled, const Buffers& buffers, Packer& packer,
                    KernelWriter& writer) {
  const Stage& first = scheduled.task.stages.front();
  writer.TakeSizesAsArguments(scheduled.task.sizes_are_arguments);
  if (const auto* map = std::get_if<MapSchedule>(&scheduled.schedule))
    return first.IsScatter() ? GenerateScatter(first, *map, writer) : GenerateMap(first, *map, writer);
  if (const auto* tile = std::get_if<TileSchedule>(&scheduled.schedule)) {
    return GenerateTiles(scheduled.task, *tile, packer, writer);
  }
  if (const auto* attention = std::get_if<AttentionSchedule>(&scheduled.schedule))
    return GenerateAttention(first, *attention, writer);
  return GenerateRows(scheduled.task, std::get<RowSchedule>(scheduled.schedule), buffers, writer);
}

// A map asks for all of its weights at once, and wgmma's ring is long enough to hide them.
bool WaitsForWeights(const Schedule& schedule) {
  const auto* tile = std::get_if<TileSchedule>(&schedule);
  return !std::holds_alternative<MapSchedule>(schedule) &&
         (tile == nullptr || tile->instruction != Instruction::kWgmma);
}

double FlopsOf(const std::vector<ir::Expr>& roots) {
  double flops = 0;
  Visit(roots, [&](const ir::Expr& expr) {
    const bool computes = !expr->operands.empty() && expr->op != ir::Op::kLoad && expr->op != ir::Op::kSelect;
    if (computes && expr->type == ir::ValueType::kFloat) flops += expr->op == ir::Op::kMultiplyAdd ? 2 : 1;
  });
  return flops;
}

double FlopsOf(const Stage& stage) {
  if (const auto* attention = std::get_if<Attention>(&stage.core)) return 2 * ProductCount(*attention, stage);
  const auto taps = static_cast<double>(ir::ElementCount(stage.Extents()));
  const double term =
      std::holds_alternative<ir::Contraction>(stage.core) ? 2 : FlopsOf(stage.CoreExpressions()) + 1;
  return static_cast<double>(ir::ElementCount(stage.shape)) *
         ((stage.IsMap() ? 0 : taps * term) + FlopsOf(stage.StoredValues()));
}

Launch Report(const TaskGroup& group, const Buffers& buffers, const std::vector<std::string>& names) {
  Launch launch;
  std::set<int> layers;
  for (const auto& [task, schedule] : group) {
    launch.schedule += (launch.schedule.empty() ? "" : " | ") + Describe(schedule);
    for (const Stage& stage : task.AllStages()) {
      layers.insert(stage.layers.begin(), stage.layers.end());
      launch.flops += FlopsOf(stage) * static_cast<double>(task.steps);
    }
    for (const std::vector<int>& ids : {task.Reads(), task.Writes()}) {
      for (const int id : ids) launch.bytes += static_cast<double>(buffers[id].Bytes());
    }
    for (const int id : task.Writes()) {
      if (!task.private_buffers.contains(id)) launch.results.push_back(buffers[id].shape);
    }
  }
  layers.erase(-1);
  for (const int layer : layers) launch.layers.push_back(names[static_cast<size_t>(layer)]);
  return launch;
}

// Adds the launch, in as many pieces as the device needs to finish each in time.
void AddInPieces(const Draft& whole, const TaskGroup& group, std::vector<Draft>& drafts) {
  const int64_t groups = whole.writer.Groups();
  const int64_t steps = group.front().task.steps;
  const LaunchLimit limit = LaunchLimit::Of(group, groups, whole.writer.Device());
  for (int64_t step = 0; step < steps; step += std::min(limit.steps, steps)) {
    for (int64_t first = 0; first < groups; first += std::min(limit.groups, groups)) {
      const int64_t step_count = std::min(limit.steps, steps - step);
      const int64_t group_count = std::min(limit.groups, groups - first);
      Draft& piece = drafts.emplace_back(whole);
      if (limit.steps < steps) piece.writer.RestrictSteps(step, step_count);
      if (limit.groups < groups) piece.writer.RestrictGroups(first, group_count);
      const double share =
          static_cast<double>(step_count * group_count) / static_cast<double>(steps * groups);
      piece.launch.flops *= share;
      piece.launch.bytes *= share;
    }
  }
}

class KernelList {
 public:
  explicit KernelList(Plan& plan) : kernels_(plan.kernels) {}

  // Returns its number.
  size_t Add(Kernel kernel) {
    const auto [number, is_new] = numbers_.emplace(kernel.name, kernels_.size());
    if (is_new) kernels_.push_back(std::move(kernel));
    return number->second;
  }

 private:
  std::vector<Kernel>& kernels_;
  std::map<std::string, size_t> numbers_;
};

void AddRunPhase(std::span<const RoutineLaunch> routines, const DeviceProfile& device, KernelList& kernels,
                 Plan& plan) {
  const std::vector<size_t> counts = PlanMegakernels(routines, device);
  plan.uses_megakernels = counts.size() < routines.size();
  if (plan.uses_megakernels) plan.blocks.push_back({Block::Role::kCounter, sizeof(uint32_t)});
  std::vector<size_t> launch_numbers;
  for (const size_t count : counts) {
    const std::span members = routines.subspan(launch_numbers.size(), count);
    launch_numbers.insert(launch_numbers.end(), count, plan.run.size());
    auto [kernel, launch] = count == 1 ? std::pair(members[0].alone, members[0].launch)
                                       : JoinIntoMegakernel(members, plan.blocks, plan.blocks.size() - 1);
    launch.kernel = kernels.Add(std::move(kernel));
    plan.run.push_back(std::move(launch));
  }
  for (ArenaTensor& tensor : plan.arena) {
    tensor.first = launch_numbers[tensor.first];
    tensor.last = launch_numbers[tensor.last];
  }
}

}  // namespace

void WidenHalves(Buffers& buffers, const DeviceProfile& device) {
  for (int id = 0; id < buffers.Count() && device.Row().runs_groups_serially; ++id) {
    Buffer& buffer = buffers[id];
    if (buffer.kind == Buffer::Kind::kAuxiliary && buffer.type == ir::DataType::kF16 &&
        2 * buffer.Bytes() <= MaxBlockBytes(device)) {
      buffer.type = ir::DataType::kF32;
    }
  }
}

Plan Assemble(const std::vector<TaskGroup>& launches, Buffers buffers, const Interface& interface,
              const DeviceProfile& profile, bool fast_math) {
  const DeviceProfile device = AsUsed(profile, fast_math);
  WidenHalves(buffers, device);
  std::vector<Draft> prepare;
  std::vector<Draft> run;
  Packer packer(buffers, device);
  for (const TaskGroup& group : launches) {
    Draft draft{KernelWriter(buffers, device, GroupSizeOf(group.front().schedule)),
                Report(group, buffers, interface.layers), IsShort(group, device)};
    for (const ScheduledTask& task : group) {
      const size_t first_use = draft.writer.Uses().size();
      KernelPart part = Generate(task, buffers, packer, draft.writer);
      if (WaitsForWeights(task.schedule)) AddPrefetches(task.task, first_use, draft.writer);
      draft.writer.AddPart(std::move(part));
    }
    for (KernelWriter& packing : packer.TakeKernels()) {
      prepare.push_back({std::move(packing)});
      prepare.back().launch.schedule = "pack";
    }
    AddInPieces(draft, group, group.front().task.Prepares() ? prepare : run);
  }

  Plan plan;
  BufferUses uses{interface.inputs, interface.outputs, {}, {}};
  for (const Draft& draft : prepare) uses.prepare.push_back(&draft.writer);
  for (const Draft& draft : run) uses.run.push_back(&draft.writer);
  const Placement placement = PlaceInBlocks(buffers, uses, device, plan);

  KernelList kernels(plan);
  for (size_t job = 0; job < placement.jobs.size(); ++job) {
    for (const size_t number : placement.jobs[job].launches) {
      Draft draft = prepare[number];
      if (const auto& window = placement.jobs[job].window)
        draft.writer.RestrictWindow(window->first, window->second);
      const Routine routine = draft.writer.Finish(placement.jobs[job].locations, draft.launch);
      draft.launch.kernel = kernels.Add(routine.AsKernel());
      plan.prepare.emplace_back(std::move(draft.launch)).job = job;
    }
  }
  std::vector<RoutineLaunch> routines;
  for (Draft& draft : run) {
    Routine routine = draft.writer.Finish(placement.locations, draft.launch);
    Kernel alone = routine.AsKernel();
    routines.push_back({std::move(routine), std::move(alone), std::move(draft.launch), draft.is_short});
  }
  AddRunPhase(routines, device, kernels, plan);
  SetBuildSettings(uses, device, fast_math, plan);
  return plan;
}

}  // namespace clfuse
