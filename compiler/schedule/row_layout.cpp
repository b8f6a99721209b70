#include "compiler/schedule/row_layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/schedule/access.hpp"

namespace clfuse {

ir::Index BindUnit(const Stage& stage, const ir::Expr& unit, int point_width, const ir::Expr& tap,
                   int tap_width) {
  ir::Index values = Unflatten(unit * point_width + Lane(point_width), stage.shape);
  for (const ir::Expr& position : Unflatten(tap * tap_width + Lane(tap_width), stage.Extents())) {
    values.push_back(position);
  }
  return values;
}

bool VectorizesAs(const Stage& stage, int point_width, int tap_width, const Buffers& buffers) {
  const ir::Expr unit = ir::Variable(kStepVariable + 1, ir::ElementCount(stage.shape) / point_width);
  const ir::Expr tap = ir::Variable(kStepVariable + 2, ir::ElementCount(stage.Extents()) / tap_width);
  return Vectorizes(stage.IsMap() ? stage.StoredValues() : stage.CoreExpressions(),
                    BindUnit(stage, unit, point_width, tap, tap_width), buffers, point_width * tap_width);
}

RowLayout RowLayout::Of(const Stage& stage, int64_t rows, const RowSchedule& schedule,
                        const Buffers& buffers) {
  const int64_t points = ir::ElementCount(stage.shape);
  const int64_t points_per_group = points / rows * schedule.rows_per_group;
  const int64_t taps = ir::ElementCount(stage.Extents());

  RowLayout layout;
  for (int width = schedule.max_width; width > 1; width /= 2) {
    if (std::gcd(points, points_per_group) % width == 0 && VectorizesAs(stage, width, 1, buffers)) {
      layout.point_width = width;
      break;
    }
    if (taps % width == 0 && VectorizesAs(stage, 1, width, buffers)) {
      layout.tap_width = width;
      break;
    }
  }
  layout.units_per_group = points_per_group / layout.point_width;

  // Work-items that walk along memory fetch whole cache lines together, so they are worth having anyway.
  constexpr int64_t kVectorsPerLine = 8;
  const int64_t spare = schedule.group_size / layout.units_per_group;
  const int64_t wanted = std::max(spare, layout.tap_width > 1 && taps >= 128 ? kVectorsPerLine : 1);
  const int64_t sharers = std::min({wanted, taps / layout.tap_width, int64_t{schedule.group_size}});
  layout.split_k = static_cast<int>(std::bit_floor(static_cast<uint64_t>(sharers)));
  return layout;
}

}  // namespace clfuse
