#pragma once

#include "compiler/passes/stage.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

// How a work-group of rows.cl covers its share of one stage. A unit is a vector of points, and `split_k`
// work-items share its reduction.
struct RowLayout {
  // At most one of the two is above 1.
  int point_width = 1;
  int tap_width = 1;
  int64_t units_per_group = 1;
  int split_k = 1;

  static RowLayout Of(const Stage& stage, int64_t rows, const RowSchedule& schedule, const Buffers& buffers);
};

// The stage's variables for the lanes of one unit and one vector of taps.
ir::Index BindUnit(const Stage& stage, const ir::Expr& unit, int point_width, const ir::Expr& tap,
                   int tap_width);

// Whether vectors of these widths suit the stage's loads.
bool VectorizesAs(const Stage& stage, int point_width, int tap_width, const Buffers& buffers);

}  // namespace clfuse
