#pragma once

#include <set>
#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/program.hpp"

namespace clfuse {

// Work is counted in float operations, with a load as this many.
inline constexpr double kLoadWork = 4;

// An expression of more work than this is an unrolled window, or as dear as one.
inline constexpr double kWindowWork = 8 * kLoadWork;

// Round figures for a family of devices. They only have to rank alternatives.
struct Machine {
  double units = 1;
  double launch_ns = 0;
  // From one stage of a kernel to the next.
  double barrier_ns = 0;
  // Of one compute unit, in a kernel that is not tiled.
  double work_per_ns = 1;
  // Of the whole device.
  double bytes_per_ns = 1;
  // The products that a tiled contraction makes of each operand that it reads.
  double operand_reuse = 1;
  // The same for a left operand that is computed into local memory first.
  double chained_reuse = 1;

  static Machine Of(const DeviceProfile& device);

  double SpreadNs(double work) const { return work / (work_per_ns * units); }
};

// The work of evaluating `roots` once.
double WorkOf(const std::vector<ir::Expr>& roots);
// The work of a whole stage, with nothing reused between its points.
double WorkOf(const Stage& stage);
// The time of a stage that has a launch and the device to itself.
double LaunchAloneNs(const Stage& stage, const Machine& machine);

// The number of distinct nodes, which the time to build a kernel follows.
size_t NodeCount(const std::vector<ir::Expr>& roots);

size_t NodeCount(const Stage& stage);

// Fusion stops at this many nodes in a stage.
inline constexpr size_t kMaxStageNodes = 1500;

// The inputs and outputs of the graph that a stage or a task touches, added to `others`.
std::set<int> BoundaryOf(const Stage& stage, const Buffers& buffers, std::set<int> others = {});
std::set<int> BoundaryOf(const Task& task, const Buffers& buffers, std::set<int> others = {});

// The inputs and outputs that one kernel may touch. Each takes a pointer, and half of the room is for the
// rest.
inline size_t MaxBoundaryBuffers(const DeviceProfile& device) { return device.max_argument_bytes / 16; }

}  // namespace clfuse
