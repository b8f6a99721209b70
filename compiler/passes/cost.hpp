#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// Work is counted in float operations, with a load as this many.
inline constexpr double kLoadWork = 4;

// An expression of more work than this is an unrolled window, or as costly as one.
inline constexpr double kWindowWork = 8 * kLoadWork;

// The speeds of one device.
struct Machine : DeviceSpeeds {
  double units = 1;

  static Machine Of(const DeviceProfile& device);

  double TransferNs(double bytes) const { return bytes / (bytes_per_ns + bytes_per_ns_per_unit * units); }
  double SpreadNs(double work) const { return work / (work_per_ns * units); }
};

// The work of evaluating `roots` once. Rounding to a half is free by default: it makes no schedule better
// than another.
double WorkOf(const std::vector<ir::Expr>& roots, double rounding_work = 0);
// The work of a whole stage, with nothing reused between its points.
double WorkOf(const Stage& stage);
// The distinct values that `expr` takes in a stage.
double ValueCount(const ir::Expr& expr, const Stage& stage);
// The multiplications of an attention's two products.
double ProductCount(const Attention& attention, const Stage& stage);
// The time of a stage that has a launch and the device to itself.
double LaunchAloneNs(const Stage& stage, const Machine& machine);

// What a contraction or an attention adds to the time of a launch.
double ProductNs(const Stage& stage, const DeviceProfile& device);

// The number of distinct nodes, which the time to build a kernel follows.
size_t NodeCount(const std::vector<ir::Expr>& roots);

size_t NodeCount(const Stage& stage);

// Fusion stops at this many nodes in a stage.
inline constexpr size_t kMaxStageNodes = 1500;

// The inputs and outputs of the graph that a stage or a task touches, added to `others`.
std::set<int> BoundaryOf(const Stage& stage, const Buffers& buffers, std::set<int> others = {});
std::set<int> BoundaryOf(const Task& task, const Buffers& buffers, std::set<int> others = {});

// The inputs and outputs that one kernel may touch, and the large weights that it may take as blocks of their
// own. Each of the first takes a pointer and a start. That leaves room for the arena and the small weights.
inline size_t MaxBoundaryBuffers(const DeviceProfile& device) {
  return std::min(device.max_argument_bytes / 16, device.MaxArguments() * 3 / 8);
}
inline size_t MaxWeightBlocks(const DeviceProfile& device) {
  return std::min<size_t>(device.max_argument_bytes / 64, 16);
}

}  // namespace clfuse
