#include "compiler/codegen/assemble.hpp"

#include <algorithm>
#include <set>

#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/placement.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/prelude.cl.hpp"
#include "compiler/schedule/launch_limit.hpp"
#include "compiler/schedule/schedule_text.hpp"

namespace clfuse {
namespace {

bool Uses(const std::vector<TaskGroup>& launches, Instruction instruction) {
  return std::ranges::any_of(launches, [&](const TaskGroup& group) {
    return std::ranges::any_of(group, [&](const ScheduledTask& task) {
      const auto* tile = std::get_if<TileSchedule>(&task.schedule);
      return tile != nullptr && tile->instruction == instruction;
    });
  });
}

// Correct rounding is free on a CPU. A GPU's fast math leaves it out, and corrects its quotients as the
// devices without it do.
DeviceProfile AsUsed(DeviceProfile device, bool fast_math) {
  if (fast_math && !device.Row().runs_groups_serially) device.has_exact_division = false;
  return device;
}

void SetBuildSettings(const std::vector<TaskGroup>& launches, const DeviceProfile& device, Plan& plan) {
  plan.uses_dot_product = Uses(launches, Instruction::kDot);
  plan.uses_matrix_instructions = Uses(launches, Instruction::kMma);
  const DotProduct dots = plan.uses_dot_product ? device.dot_product : DotProduct::kNone;
  plan.prelude = Blanks().Fill(kernels::kPrelude);
  if (dots == DotProduct::kArm)
    plan.prelude += "#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable\n";
  // Without -w, some drivers print their warnings to the application's terminal.
  plan.build_options = dots == DotProduct::kKhronos ? "-cl-std=CL3.0 -w" : "-cl-std=CL1.2 -w";
  if (device.has_exact_division) plan.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
}

// A launch whose buffers have no places yet.
struct Draft {
  KernelWriter writer;
  Launch launch{};
};

KernelPart Generate(const ScheduledTask& scheduled, const Buffers& buffers, Packer& packer,
                    KernelWriter& writer) {
  const Stage& first = scheduled.task.stages.front();
  writer.TakeSizesAsArguments(scheduled.task.sizes_are_arguments);
  if (const auto* map = std::get_if<MapSchedule>(&scheduled.schedule))
    return first.IsScatter() ? GenerateScatter(first, *map, writer) : GenerateMap(first, *map, writer);
  if (const auto* tile = std::get_if<TileSchedule>(&scheduled.schedule)) {
    return GenerateTiles(first, *tile, packer, writer);
  }
  return GenerateRows(scheduled.task, std::get<RowSchedule>(scheduled.schedule), buffers, writer);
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
    for (const Stage& stage : task.stages) {
      layers.insert(stage.layers.begin(), stage.layers.end());
      launch.flops += FlopsOf(stage) * static_cast<double>(task.steps);
    }
    for (const std::vector<int>& ids : {task.Reads(), task.Writes()}) {
      for (const int id : ids) launch.bytes += static_cast<double>(buffers[id].Bytes());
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

}  // namespace

Plan Assemble(const std::vector<TaskGroup>& launches, Buffers buffers, const Interface& interface,
              const DeviceProfile& profile, bool fast_math) {
  const DeviceProfile device = AsUsed(profile, fast_math);
  std::vector<Draft> prepare;
  std::vector<Draft> run;
  Packer packer(buffers, device);
  for (const TaskGroup& group : launches) {
    Draft draft{KernelWriter(buffers, device, GroupSizeOf(group.front().schedule)),
                Report(group, buffers, interface.layers)};
    for (const ScheduledTask& task : group)
      draft.writer.AddPart(Generate(task, buffers, packer, draft.writer));
    for (KernelWriter& packing : packer.TakeKernels()) {
      prepare.push_back({std::move(packing)});
      prepare.back().launch.schedule = "pack";
    }
    AddInPieces(draft, group, group.front().task.Prepares() ? prepare : run);
  }

  Plan plan;
  SetBuildSettings(launches, device, plan);

  BufferUses uses{interface.inputs, interface.outputs, {}, {}};
  for (const Draft& draft : prepare) uses.prepare.push_back(&draft.writer);
  for (const Draft& draft : run) uses.run.push_back(&draft.writer);
  const Placement placement = PlaceInBlocks(buffers, uses, device, plan);

  std::map<std::string, size_t> kernel_numbers;
  const auto finish = [&](Draft& draft, const std::map<int, Location>& locations) {
    Kernel kernel = draft.writer.Finish(locations, draft.launch);
    const auto [number, is_new] = kernel_numbers.emplace(kernel.name, plan.kernels.size());
    if (is_new) plan.kernels.push_back(std::move(kernel));
    draft.launch.kernel = number->second;
    return std::move(draft.launch);
  };
  for (size_t job = 0; job < placement.jobs.size(); ++job) {
    for (const size_t launch : placement.jobs[job].launches) {
      plan.prepare.emplace_back(finish(prepare[launch], placement.jobs[job].locations)).job = job;
    }
  }
  for (Draft& draft : run) plan.run.push_back(finish(draft, placement.locations));
  return plan;
}

}  // namespace clfuse
