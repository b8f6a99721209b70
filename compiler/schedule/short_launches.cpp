#include "compiler/schedule/short_launches.hpp"

#include <algorithm>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

double BusyNs(const Stage& stage, const DeviceProfile& device) {
  const Machine machine = Machine::Of(device);
  if (std::holds_alternative<Attention>(stage.core)) return ProductNs(stage, device);
  const auto* product = std::get_if<ir::Contraction>(&stage.core);
  if (product == nullptr) return machine.SpreadNs(WorkOf(stage));
  const bool is_computed_once = WorkOf({product->lhs}) > kWindowWork;
  return ProductNs(stage, device) * (is_computed_once ? machine.operand_reuse / machine.computed_reuse : 1);
}

// A capacity class serves lengths from a quarter of its own.
double UsualShare(const Stage& stage) {
  const auto is_fixed = [](const ir::Expr& length) { return IntegerValue(length).has_value(); };
  return std::ranges::all_of(stage.lengths, is_fixed) ? 1 : 0.5;
}

// Beyond what any launch takes.
double BusyNs(const TaskGroup& launch, const DeviceProfile& device) {
  double ns = 0;
  for (const auto& [task, schedule] : launch) {
    for (const Stage& stage : task.stages)
      ns += BusyNs(stage, device) * UsualShare(stage) * static_cast<double>(task.steps);
  }
  return ns;
}

bool MultipliesHalves(const TaskGroup& launch) {
  const auto* product = std::get_if<ir::Contraction>(&launch.front().task.stages.front().core);
  return product != nullptr && product->operands == ir::DataType::kF16;
}

}  // namespace

bool IsShort(const TaskGroup& launch, const DeviceProfile& device) {
  return device.group_counter != GroupCounter::kNone && !launch.front().task.Prepares() &&
         BusyNs(launch, device) < 1.2 * device.Row().speeds.launch_ns;
}

int MemberGroupSize(const std::vector<TaskGroup>& launches, const ScheduleContext& context) {
  constexpr int kWarpgroupSize = 128;
  const DeviceProfile& device = context.device;
  if (device.group_counter == GroupCounter::kNone) return 0;
  double idle_ns = 0;
  int short_launches = 0;
  for (const TaskGroup& launch : launches) {
    if (!launch.front().task.Prepares()) idle_ns += device.Row().speeds.launch_ns - BusyNs(launch, device);
    short_launches += IsShort(launch, device) ? 1 : 0;
  }
  if (idle_ns <= 0 || short_launches < 2) return 0;
  const int usual = context.GroupSizes().front();
  return device.has_warpgroups && std::ranges::any_of(launches, MultipliesHalves)
             ? std::min(usual, kWarpgroupSize)
             : usual;
}

}  // namespace clfuse
