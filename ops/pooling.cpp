#include "ops/pooling.hpp"

#include <algorithm>
#include <limits>

#include "compiler/ir/power.hpp"
#include "ops/conversion.hpp"
#include "ops/reduction.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ops {
namespace {

// How many taps of the window at `at` lie in the input, or in the padded input.
Expr CoveredCount(const Shape& input, const Window& window, const Index& at, bool with_padding) {
  Expr count = 1;
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const Expr start = axis.Source(at[i + 1], 0);
    const auto taps_before = [&](const Expr& end) {
      return FloorDiv(end - start + (axis.dilation - 1), axis.dilation);
    };
    const Expr end = Min(start + axis.Span(), input[i + 1] + (with_padding ? axis.pad_after : 0));
    count = count * Max(taps_before(end) - taps_before(with_padding ? start : Max(start, 0)), 0);
  }
  return count;
}

// Whether an undilated window at `at` holds more than padding.
Expr TouchesInput(const Shape& input, const Window& window, const Index& at) {
  Expr touches = ir::BoolLiteral(true);
  for (size_t i = 0; i < window.size(); ++i) {
    const int64_t last_tap = window[i].size - 1;
    touches = touches && Within(window[i].Source(at[i + 1], last_tap), input[i + 1] + last_tap);
  }
  return touches;
}

// On stored elements, whose order is that of their numbers.
Value PoolMaximum(Builder& builder, const Value& x, const ImageAxes& axes, const Window& window,
                  const Shape& shape, const Type& result) {
  const bool dilated = std::ranges::any_of(window, [](const WindowAxis& axis) { return axis.dilation > 1; });
  const Expr lowest = x.type.IsFloat() ? -std::numeric_limits<float>::infinity()
                                       : IntegerLiteral(LimitsOf(x.type.element).min);
  const auto tap_value = [&](const Index& at, const Index& tap) {
    const Index source = WindowSource(window, at, tap, at.back());
    // Without dilation, the load clamps a tap in the padding onto another tap of its window.
    return dilated ? Select(Inside(source, x.Extents()), x.stored(source), lowest) : x.stored(source);
  };
  const Value peaks = {
      builder.Graph().AddReduction(ir::Reducer::kMax, shape, WindowExtents(window), tap_value), x.type};
  return StoreImage(builder, axes, shape, result, [&](const Index& at, const Index& stored_at) {
    const Expr touches =
        dilated ? CoveredCount(x.Extents(), window, at, false) > 0 : TouchesInput(x.Extents(), window, at);
    return Select(touches, peaks.Transcode(at, result, stored_at), result.EncodeConstant(0.0F, stored_at));
  });
}

}  // namespace

Shape PooledShape(const Shape& image, const Window& window, bool ceil_mode) {
  Shape shape = image;
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const int64_t travel = axis.Travel(image[i + 1]);
    const int64_t last = ceil_mode ? CeilDiv(travel, axis.stride) : travel / axis.stride;
    const bool behind = last * axis.stride >= image[i + 1] + axis.pad_before;
    shape[i + 1] = last + (behind ? 0 : 1);
  }
  return shape;
}

Value Pool(Builder& builder, PoolOp op, const Value& x, const PoolOptions& options, const Type& result) {
  x.RequireType(!x.type.IsBool(), "a number");
  const ImageAxes axes(options.layout, options.window.size() + 2);
  Value image = ChannelsLast(builder, x, axes);
  if (image.type.IsQuantized() && !image.type.HasFixedQuantization()) image = Dequantized(builder, image);
  const Window window = Padded(options.window, options.padding, image.Extents());
  const Shape shape = PooledShape(image.Extents(), window, options.ceil_mode);
  if (op == PoolOp::kMax) return PoolMaximum(builder, image, axes, window, shape, result);

  const Summands terms(image, ir::ElementCount(WindowExtents(window)));
  const Tensor sums = builder.Graph().AddReduction(
      ir::Reducer::kSum, shape, WindowExtents(window), [&](const Index& at, const Index& tap) {
        const Index source = WindowSource(window, at, tap, at.back());
        const Expr inside = Inside(source, image.Extents());
        if (op == PoolOp::kAverage) return Select(inside, terms(source), terms.Zero());
        const Expr value = Select(inside, image(source), 0.0F);
        return op == PoolOp::kNorm ? ir::Pow(Abs(value), options.p) : value * value;
      });
  return ComputeImage(builder, axes, shape, result, [&](const Index& at) {
    if (op == PoolOp::kNorm) return ir::Pow(sums(at), 1 / options.p);
    const Expr count = ToFloat(Max(CoveredCount(image.Extents(), window, at, options.count_padding), 1));
    return op == PoolOp::kAverage ? terms.Decode(sums(at)) / count : Sqrt(sums(at) / count);
  });
}

}  // namespace clfuse::ops
