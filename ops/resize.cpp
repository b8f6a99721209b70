// Which elements a resize samples depends on how floats round, so positions and weights are worked out here,
// and reach the device as tables.

#include "ops/resize.hpp"

#include <algorithm>
#include <cmath>

#include "ops/conversion.hpp"

namespace clfuse::ops {
namespace {

// Where the output positions of one axis lie in the input.
class SampledAxis {
 public:
  SampledAxis(const ResizedAxis& resized, int64_t input, Sampling sampling)
      : resized_(resized), input_(input), sampling_(sampling) {
    constexpr int64_t kLargest = 1 << 24;  // Up to here, floats hold every position.
    Require(std::min(input, Output()) >= 1 && std::max(input, Output()) <= kLargest,
            "an axis goes from {} to {} elements, not 1 to {}", input, Output(), kLargest);
    Require(std::isfinite(Scale()) && Scale() * kLargest >= 1, "the scale {} is out of range", Scale());
    Require(std::abs(resized.region_begin) + std::abs(resized.region_end) <= kLargest,
            "the region from {} to {} is out of range", resized.region_begin, resized.region_end);
  }

  size_t Axis() const { return resized_.axis; }
  int64_t Input() const { return input_; }
  int64_t Output() const { return resized_.extent; }
  float Last() const { return static_cast<float>(input_ - 1); }
  float Scale() const {
    return resized_.scale.value_or(static_cast<float>(Output()) / static_cast<float>(input_));
  }

  float Source(int64_t position) const {
    const auto i = static_cast<float>(position);
    const auto input = static_cast<float>(input_);
    const auto output = static_cast<float>(Output());
    const auto unscaled = [&](float x) {
      return resized_.scale ? x / *resized_.scale : x * (input / output);
    };
    switch (sampling_) {
      case Sampling::kAsymmetric:
        return unscaled(i);
      case Sampling::kPixelCenter:
        return unscaled(i + 0.5F);
      case Sampling::kHalfPixel:
        return unscaled(i + 0.5F) - 0.5F;
      case Sampling::kHalfPixelOrZero:
        return Output() > 1 ? unscaled(i + 0.5F) - 0.5F : 0;
      case Sampling::kHalfPixelSymmetric:
        return input / 2 * (1 - output / (Scale() * input)) + unscaled(i + 0.5F) - 0.5F;
      case Sampling::kAlignCorners:
        if (Output() == 1) return 0;
        return resized_.scale ? i * Last() / (output - 1) : i * (Last() / (output - 1));
      case Sampling::kRegion:
        break;
    }
    const float begin = resized_.region_begin;
    const float end = resized_.region_end;
    return Output() > 1 ? begin * Last() + i * (end - begin) * Last() / (output - 1)
                        : (begin + end) / 2 * Last();
  }

  bool ChangesNothing() const { return input_ == Output() && Source(0) == 0 && Source(input_ - 1) == Last(); }

 private:
  ResizedAxis resized_;
  int64_t input_;
  Sampling sampling_;
};

// The input elements on both sides of each output position. For kNearest, the low one is the nearest.
class Neighbours {
 public:
  Neighbours(Builder& builder, const SampledAxis& sampled, Rounding rounding)
      : axis_(sampled.Axis()),
        input_(sampled.Input()),
        output_(sampled.Output()),
        proportional_(input_ * output_ <= INT32_MAX) {
    std::vector<float> rows;
    for (int64_t position = 0; position < output_; ++position) {
      const float source = sampled.Source(position);
      const float whole = Rounded(source, rounding);
      const float low = std::clamp(whole, 0.0F, sampled.Last());
      rows.insert(rows.end(), {low, std::clamp(std::ceil(source), 0.0F, sampled.Last()), source - whole});
      proportional_ = proportional_ && static_cast<int64_t>(low) == position * input_ / output_;
    }
    table_ = builder.Table({output_, 3}, std::move(rows)).stored;
  }

  Index Low(const Index& at) const {
    const Expr& i = at[axis_];
    return With(at, axis_, proportional_ ? FloorDiv(i * input_, output_) : ToInt(table_({i, 0})));
  }

  // Interpolates `value` along this axis.
  Body Blended(const Body& value) const {
    return [*this, value](const Index& at) {
      const Expr weight = table_({at[axis_], 2});
      const Index high = With(at, axis_, ToInt(table_({at[axis_], 1})));
      return weight * value(high) + (1.0F - weight) * value(Low(at));
    };
  }

 private:
  size_t axis_;
  int64_t input_;
  int64_t output_;
  // Whether a formula gives the same low positions as the table.
  bool proportional_;
  Tensor table_;
};

float FilterWeight(float distance, const ResizeOptions& options) {
  if (options.interpolation == Interpolation::kLinear) return std::max(1 - distance, 0.0F);
  const float a = options.cubic_coefficient;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

// Resizes one axis by a weighted sum over any number of taps.
Value Filtered(Builder& builder, const Value& x, const SampledAxis& sampled, const ResizeOptions& options) {
  const float squeeze = options.antialias ? std::min(sampled.Scale(), 1.0F) : 1;
  const float radius = options.interpolation == Interpolation::kLinear ? 1 : 2;
  const auto reach = static_cast<int64_t>(std::ceil(radius / squeeze));
  const Shape table_shape = {sampled.Output(), 2 * reach};
  Require(ir::ElementCount(table_shape) <= ir::kMaxElements / 8, "a filter of {} taps is too wide",
          2 * reach);
  std::vector<int32_t> firsts;
  std::vector<float> weights;
  for (int64_t position = 0; position < sampled.Output(); ++position) {
    const auto margin = static_cast<float>(reach);
    const float source = std::clamp(sampled.Source(position), -margin, sampled.Last() + margin);
    const int64_t first = static_cast<int64_t>(std::floor(source)) - reach + 1;
    firsts.push_back(static_cast<int32_t>(first));
    float total = 0;
    for (int64_t tap = first; tap < first + 2 * reach; ++tap) {
      const bool excluded = options.exclude_outside && (tap < 0 || tap >= sampled.Input());
      const float distance = std::abs(static_cast<float>(tap) - source) * squeeze;
      total += weights.emplace_back(excluded ? 0 : FilterWeight(distance, options));
    }
    if (total != 0) std::for_each(weights.end() - 2 * reach, weights.end(), [&](float& w) { w /= total; });
  }
  const Tensor first = builder.Table({sampled.Output()}, std::move(firsts)).stored;
  const Tensor weight = builder.Table(table_shape, std::move(weights)).stored;
  const size_t axis = sampled.Axis();
  return {builder.Graph().AddReduction(ir::Reducer::kSum, With(x.Extents(), axis, sampled.Output()),
                                       {2 * reach}, [&](const Index& at, const Index& tap) {
                                         const Expr source =
                                             Clamp(first({at[axis]}) + tap[0], 0, sampled.Input() - 1);
                                         return weight({at[axis], tap[0]}) * x(With(at, axis, source));
                                       })};
}

// Whether an output position samples inside the input.
Tensor InsideTable(Builder& builder, const SampledAxis& sampled) {
  std::vector<int32_t> inside;
  for (int64_t position = 0; position < sampled.Output(); ++position)
    inside.push_back(sampled.Source(position) >= 0 && sampled.Source(position) <= sampled.Last() ? 1 : 0);
  return builder.Table({sampled.Output()}, std::move(inside)).stored;
}

Value Interpolated(Builder& builder, const Value& x, const Shape& shape, const std::vector<SampledAxis>& axes,
                   const ResizeOptions& options, const Type& result) {
  if (options.interpolation == Interpolation::kNearest) {
    const Value nearest = builder.Move(x, shape, [&](Index at) {
      for (const SampledAxis& axis : axes) at = Neighbours(builder, axis, options.nearest).Low(at);
      return at;
    });
    return ConvertTo(builder, nearest, result);
  }
  if (options.interpolation == Interpolation::kLinear && !options.antialias) {
    Require(axes.size() <= 5, "{} axes are resized; the limit is 5", axes.size());
    Body value = x;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
      value = Neighbours(builder, *axis, Rounding::kDown).Blended(value);
    return builder.Compute(shape, result, value);
  }
  Value filtered = x;
  for (const SampledAxis& axis : axes) filtered = Filtered(builder, filtered, axis, options);
  return ConvertTo(builder, filtered, result);
}

}  // namespace

Value Resize(Builder& builder, const Value& x, const ResizeOptions& options, const Type& result) {
  Shape shape = x.Extents();
  std::vector<bool> named(x.Rank());
  for (const ResizedAxis& resized : options.axes) {
    shape[ResolveAxis(static_cast<int64_t>(resized.axis), shape)] = resized.extent;
    Require(!named[resized.axis], "axis {} is resized twice", resized.axis);
    named[resized.axis] = true;
  }
  if (std::ranges::count(shape, 0) > 0) return Fill(builder, shape, 0, result);
  std::vector<SampledAxis> axes;
  for (const ResizedAxis& resized : options.axes) {
    const SampledAxis sampled(resized, x.Extents()[resized.axis], options.sampling);
    if (!sampled.ChangesNothing()) axes.push_back(sampled);
  }
  Value resized = Interpolated(builder, x, shape, axes, options, result);
  if (options.sampling != Sampling::kRegion) return resized;
  return builder.Store(shape, result, [&](const Index& at) {
    Expr inside = ir::BoolLiteral(true);
    for (const SampledAxis& axis : axes) inside = inside && InsideTable(builder, axis)({at[axis.Axis()]});
    return Select(inside, resized.stored(at), result.EncodeConstant(options.outside, at));
  });
}

}  // namespace clfuse::ops
