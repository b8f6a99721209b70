#pragma once

#include "compiler/schedule/candidates.hpp"

namespace clfuse {

// What the time of a contraction depends on, apart from its schedule.
struct TileProblem {
  int64_t batches = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  int64_t inner_k = 1;
  // Stored sizes of the operands, and the size of a sum.
  int64_t lhs_bytes = 4;
  int64_t rhs_bytes = 4;
  int64_t sum_bytes = 4;
  // For one element of the left operand, and for one result.
  double lhs_work = 0;
  double epilogue_work = 0;

  static TileProblem Of(const Stage& stage, const Buffers& buffers);

  int64_t Groups(const TileSchedule& tile) const;
};

// The parts of the rules' estimate for a desktop GPU, in cycles of one compute unit.
struct DesktopCost {
  // Of the arithmetic units, of the first cache and local memory, and of the path to the second cache.
  double issue = 0;
  double read = 0;
  double fetch = 0;
  // For loads that nothing hides.
  double wait = 0;

  static DesktopCost Of(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context);

  double Total() const;
};

// The rules' estimate, in cycles of one compute unit.
double EstimateCycles(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context);

}  // namespace clfuse
