#include "ops/unpooling.hpp"

#include <algorithm>

#include "ops/conversion.hpp"
#include "ops/indexing.hpp"
#include "ops/movement.hpp"

namespace clfuse::ops {

Value MaxPoolPositions(Builder& builder, const Value& x, const PoolOptions& options, bool column_major) {
  const ImageAxes axes(Layout::kChannelsFirst, options.window.size() + 2);
  const Value peaks = Pool(builder, PoolOp::kMax, x, options, MovedType(x));
  const Window window = Padded(options.window, options.padding, axes.ToChannelsLast(x.Extents()));
  const Shape taps = WindowExtents(window);
  const auto source = [&](const Index& at, const Index& tap) {
    return axes.ToStored(WindowSource(window, axes.ToChannelsLast(at), tap, at[1]));
  };
  const int64_t last = ir::ElementCount(taps) - 1;
  const Tensor winners = builder.Graph().AddReduction(
      ir::Reducer::kMin, peaks.Extents(), taps, [&](const Index& at, const Index& tap) {
        const Index from = source(at, tap);
        return Select(Inside(from, x.Extents()) && Equal(x.Exactly(from), peaks.Exactly(at)),
                      Flatten(tap, taps), last);
      });
  Axes order = AxisRange(0, x.Rank());
  if (column_major) std::reverse(order.begin() + 2, order.end());
  return builder.Compute(peaks.Extents(), Element::kS32, [&](const Index& at) {
    const Index from = source(at, ir::Unflatten(Clamp(winners(at), 0, last), taps));
    return Flatten(Reordered(from, order), Reordered(x.Extents(), order));
  });
}

Value MaxUnpool(Builder& builder, const Value& x, const Value& positions, const Shape& shape) {
  x.RequireShape(x.Rank() >= 2, "that of an image");
  positions.RequireShape(x.Extents());
  const Value zeros = Reshape(builder, Fill(builder, shape, 0, MovedType(x)), {-1});
  const Value listed = Reshape(builder, positions, {x.Count()});
  return Reshape(builder, ScatterElements(builder, zeros, listed, Reshape(builder, x, {x.Count()}), 0),
                 shape);
}

Value FoldColumns(Builder& builder, const Value& columns, const Shape& extents, const Window& window,
                  const Type& result) {
  Require(extents.size() == window.size(), "the image has {} axes and the window {}", extents.size(),
          window.size());
  Shape windows;
  for (size_t axis = 0; axis < window.size(); ++axis)
    windows.push_back(window[axis].Travel(extents[axis]) / window[axis].stride + 1);
  const Shape taps = WindowExtents(window);
  const int64_t tap_count = ir::ElementCount(taps);
  const Shape& size = columns.Extents();
  columns.RequireShape(size.size() == 3 && size[1] % tap_count == 0 && size[2] == ir::ElementCount(windows),
                       fmt::format("[batch, channels * {}, {}]", tap_count, ir::ElementCount(windows)));
  const Tensor sums = builder.Graph().AddReduction(
      ir::Reducer::kSum, Joined({size[0], size[1] / tap_count}, extents), taps,
      [&](const Index& at, const Index& tap) {
        Index position;
        Expr hits = ir::BoolLiteral(true);
        for (size_t axis = 0; axis < window.size(); ++axis) {
          const Expr travel = at[axis + 2] - window[axis].Source(0, tap[axis]);
          position.push_back(FloorDiv(travel, window[axis].stride));
          hits = hits && Equal(FloorMod(travel, window[axis].stride), 0);
        }
        const Expr term =
            columns.Exactly({at[0], at[1] * tap_count + Flatten(tap, taps), Flatten(position, windows)});
        return Select(hits && Inside(position, windows), term, 0);
      });
  return builder.Compute(sums.shape, result, sums);
}

}  // namespace clfuse::ops
