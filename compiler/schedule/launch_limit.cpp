#include "compiler/schedule/launch_limit.hpp"

#include <algorithm>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

// Of one step.
double BusyNs(const Task& task, const Machine& machine) {
  const Stage& first = task.stages.front();
  if (task.stages.size() == 1 && first.scan < 0) return LaunchAloneNs(first, machine) - machine.launch_ns;
  const double units = std::min(static_cast<double>(task.rows), machine.units);
  double ns = 0;
  for (const Stage& stage : task.stages)
    ns += machine.barrier_ns + WorkOf(stage) / (machine.work_per_ns * units);
  return ns;
}

}  // namespace

LaunchLimit LaunchLimit::Of(const TaskGroup& launch, int64_t groups, const DeviceProfile& device) {
  const double longest_ns = device.Row().longest_launch_ns;
  if (longest_ns == 0) return {};
  double step_ns = 0;
  for (const ScheduledTask& scheduled : launch) step_ns += BusyNs(scheduled.task, Machine::Of(device));
  const double fitting = longest_ns / std::max(step_ns, 1.0);
  if (fitting >= 1) return {.steps = static_cast<int64_t>(fitting)};
  return {
      std::max<int64_t>(static_cast<int64_t>(fitting * static_cast<double>(groups)), device.compute_units),
      1};
}

bool RunsInSeveralLaunches(const Task& task, const DeviceProfile& device) {
  return task.steps > 1 && LaunchLimit::Of({{task}}, 1, device).steps < task.steps;
}

}  // namespace clfuse
