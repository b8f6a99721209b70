#pragma once

#include <string>

#include "compiler/schedule/tile_cost.hpp"

namespace clfuse {

// What the advisor knows of a problem, a device and a schedule. The tuner logs these names and the trained
// trees refer to them, so trees that use a feature which is gone do not build. Keep a name only while its
// meaning holds.
// clang-format off
#define CLFUSE_FEATURES(X) \
  X(share) X(rows) X(columns) X(depth) X(inner_depth) X(products_per_unit) X(lhs_bytes) X(lhs_work) \
  X(epilogue_work) X(kind) X(read_depth) X(item_rows) X(vectors) X(items) X(bands) X(split) X(unroll) \
  X(group_size) X(group_rows) X(group_columns) X(item_sums) X(item_steps) X(unrolled_turns) \
  X(splits_inner_evenly) X(groups_per_unit) X(warps_per_unit) X(useful_share) X(local_bytes) \
  X(issue_cycles) X(read_cycles) X(fetch_cycles) X(wait_cycles) X(cycles) \
  X(issue_share) X(read_share) X(fetch_share) X(wait_share) X(reuse) X(chunk_steps)
// clang-format on

struct Features {
#define CLFUSE_FIELD(name) float name = 0;
  CLFUSE_FEATURES(CLFUSE_FIELD)
#undef CLFUSE_FIELD

  static Features Of(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context);

  // "name=value name=value ..."
  std::string Describe() const;
};

// Whether the advisor was trained on this kind of device and arithmetic.
bool AdvisorSpeaksFor(const TileSchedule& tile, const DeviceProfile& device);

// The logarithm of the expected time, up to a term that is the same for all schedules of a problem.
float AdvisedCost(const Features& features);

}  // namespace clfuse
