#include "ops/sampling.hpp"

#include <algorithm>

#include "ops/movement.hpp"

namespace clfuse::ops {
namespace {

using Outside = GridSampleOptions::Outside;

// One input position along an axis, and its share of a sample.
struct WeightedPosition {
  Expr position;
  Expr weight;
};
using AxisTaps = std::vector<WeightedPosition>;

// Limited, so that adding a tap's offset cannot overflow.
Expr WholePosition(const Expr& floored) { return Clamp(ToInt(floored), -ir::kMaxElements, ir::kMaxElements); }

AxisTaps TapsAround(const Expr& source, Interpolation interpolation) {
  if (interpolation == Interpolation::kNearest) return {{WholePosition(RoundToEven(source)), 1.0F}};
  const Expr low = WholePosition(Floor(source));
  const Expr t = source - Floor(source);
  if (interpolation == Interpolation::kLinear) return {{low, 1.0F - t}, {low + 1, t}};
  constexpr float kA = -0.75F;
  const auto near = [](const Expr& d) { return ((kA + 2) * d - (kA + 3)) * d * d + 1.0F; };
  const auto far = [](const Expr& d) { return ((kA * d - 5 * kA) * d + 8 * kA) * d - 4 * kA; };
  return {{low - 1, far(t + 1.0F)}, {low, near(t)}, {low + 1, near(1.0F - t)}, {low + 2, far(2.0F - t)}};
}

// Each combination of the axes' taps times its weight. `outer` is the batch and the channel. Taps outside the
// image give zero, or else the nearest element.
std::vector<Expr> WeightedElements(const Value& x, const Index& outer, const std::vector<AxisTaps>& axes,
                                   bool zero_outside) {
  Shape counts;
  for (const AxisTaps& taps : axes) counts.push_back(std::ssize(taps));
  Require(ir::ElementCount(counts) <= 64, "a sample has {} neighbours; the limit is 64",
          ir::ElementCount(counts));
  std::vector<Expr> terms;
  for (int64_t combination = 0; combination < ir::ElementCount(counts); ++combination) {
    const Index choice = ir::Unflatten(combination, counts);
    Index source = outer;
    Expr weight = 1.0F;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const WeightedPosition& tap = axes[axis][static_cast<size_t>(*IntegerValue(choice[axis]))];
      source.push_back(tap.position);
      weight = weight * tap.weight;
    }
    terms.push_back(zero_outside ? Select(Inside(source, x.Extents()), weight * x(source), 0.0F)
                                 : weight * x(source));
  }
  return terms;
}

Expr SumOf(const std::vector<Expr>& terms) {
  Expr sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = sum + terms[i];
  return sum;
}

// Folds a coordinate into the axis, between its first and last center or between its edges.
Expr Reflected(const Expr& source, int64_t extent, bool align_corners) {
  const float low = align_corners ? 0 : -0.5F;
  const auto span = static_cast<float>(align_corners ? extent - 1 : extent);
  if (span == 0) return 0.0F;
  const Expr phase = Fmod(Abs(source - low), 2 * span);
  return low + Select(phase <= span, phase, 2 * span - phase);
}

AxisTaps GridTaps(const Expr& coordinate, int64_t extent, const GridSampleOptions& options) {
  const auto size = static_cast<float>(extent);
  Expr source = options.align_corners ? (coordinate + 1.0F) / 2.0F * (size - 1)
                                      : ((coordinate + 1.0F) * size - 1.0F) / 2.0F;
  if (options.outside == Outside::kZeros) return TapsAround(source, options.interpolation);
  // The cubic filter folds each tap, since it reaches past the neighbours of a folded source.
  const bool cubic = options.interpolation == Interpolation::kCubic;
  const bool reflects = options.outside == Outside::kReflection;
  if (!cubic)
    source = Clamp(reflects ? Reflected(source, extent, options.align_corners) : source, 0.0F, size - 1);
  AxisTaps taps = TapsAround(source, options.interpolation);
  for (WeightedPosition& tap : taps) {
    if (cubic && reflects)
      tap.position = ToInt(Round(Reflected(ToFloat(tap.position), extent, options.align_corners)));
  }
  return taps;
}

// The samples of a box's bins along one axis. Only those that can touch the image are visited, so that a box
// of any size takes a bounded number.
class BinSamples {
 public:
  BinSamples(const Value& boxes, int coordinate, int64_t bins, int64_t extent, const RoiAlignOptions& options)
      : boxes_(boxes), coordinate_(coordinate), bins_(bins), extent_(extent), options_(options) {}

  // Samples are more than half an element apart if there are several.
  int64_t MostVisited() const { return options_.samples > 0 ? options_.samples : 2 * extent_ + 4; }
  Expr Count(const Expr& box) const {
    return options_.samples > 0 ? static_cast<float>(options_.samples) : Ceil(BinSize(box));
  }

  struct Sample {
    Expr exists;
    Expr touches;
    AxisTaps taps;
  };
  Sample At(const Expr& box, const Expr& bin, const Expr& visit) const {
    const Expr start = Edge(box, 0) + ToFloat(bin) * BinSize(box);
    const Expr step = BinSize(box) / Count(box);
    const Expr first = options_.samples > 0 ? Expr(0.0F) : Max(Floor((-1.0F - start) / step - 0.5F), 0.0F);
    const Expr number = first + ToFloat(visit);
    const Expr source = start + (number + 0.5F) * step;
    const auto size = static_cast<float>(extent_);
    return {number < Count(box), source >= -1.0F && source <= size,
            TapsAround(Clamp(source, 0.0F, size - 1), Interpolation::kLinear)};
  }

 private:
  Expr Edge(const Expr& box, int side) const {
    return boxes_({box, coordinate_ + 2 * side}) * options_.scale - (options_.half_pixel ? 0.5F : 0.0F);
  }
  Expr BinSize(const Expr& box) const {
    const Expr size = Edge(box, 1) - Edge(box, 0);
    return (options_.half_pixel ? size : Max(size, 1.0F)) / static_cast<float>(bins_);
  }

  const Value& boxes_;
  int coordinate_;
  int64_t bins_;
  int64_t extent_;
  const RoiAlignOptions& options_;
};

// [boxes, bins, extent]: the weight of each element of the axis in the mean of each bin.
Tensor BinWeights(ir::Graph& graph, const BinSamples& samples, const Shape& shape) {
  return graph.AddReduction(
      ir::Reducer::kSum, shape, {samples.MostVisited()}, [&](const Index& at, const Index& tap) {
        const BinSamples::Sample sample = samples.At(at[0], at[1], tap[0]);
        Expr weight = 0.0F;
        for (const WeightedPosition& near : sample.taps)
          weight = weight + Select(Equal(near.position, at[2]), near.weight, 0.0F);
        return Select(sample.exists && sample.touches, weight / samples.Count(at[0]), 0.0F);
      });
}

}  // namespace

Value GridSample(Builder& builder, const Value& x, const Value& grid, const GridSampleOptions& options,
                 const Type& result) {
  x.RequireShape(x.Rank() >= 3, "that of an image");
  const size_t axes = x.Rank() - 2;
  grid.RequireShape(grid.Rank() == x.Rank() && grid.Extents()[0] == x.Extents()[0] &&
                        grid.Extents().back() == static_cast<int64_t>(axes),
                    "that of a grid over " + Describe(x.Extents()));
  const Shape shape = Joined(Part(x.Extents(), 0, 2), Part(grid.Extents(), 1, axes + 1));
  return builder.Compute(shape, result, [&](const Index& at) {
    std::vector<AxisTaps> taps;
    for (size_t axis = 0; axis < axes; ++axis) {
      const Expr coordinate = grid(Joined(Without(at, {1}), {axes - 1 - axis}));
      taps.push_back(GridTaps(coordinate, x.Extents()[axis + 2], options));
    }
    return SumOf(WeightedElements(x, Part(at, 0, 2), taps, options.outside == Outside::kZeros));
  });
}

Value AffineGrid(Builder& builder, const Value& matrices, const Shape& extents, bool align_corners,
                 const Type& result) {
  const int64_t axes = std::ssize(extents);
  matrices.RequireRank(3);
  matrices.RequireShape({matrices.Extents()[0], axes, axes + 1});
  return builder.Compute(
      Joined(Inserted(extents, 0, matrices.Extents()[0]), {axes}), result, [&](const Index& at) {
        Expr sum = matrices({at[0], at.back(), axes});
        for (int64_t axis = 0; axis < axes; ++axis) {
          const auto size = static_cast<float>(extents[axis]);
          const Expr twice = ToFloat(at[axis + 1] * 2);
          const Expr coordinate =
              (align_corners ? twice / std::max(size - 1, 1.0F) : (twice + 1.0F) / size) - 1.0F;
          sum = sum + matrices({at[0], at.back(), axes - 1 - axis}) * coordinate;
        }
        return sum;
      });
}

Value RoiAlign(Builder& builder, const Value& x, const Value& boxes, const Value& images,
               const RoiAlignOptions& options, const Type& result) {
  x.RequireRank(4);
  images.RequireRank(1);
  images.RequireType(images.type.IsPlainInteger(), "an integer");
  const int64_t count = images.Count();
  boxes.RequireShape({count, 4});
  Require(options.samples >= 0, "a bin has {} samples", options.samples);
  const Shape& size = x.Extents();
  const Shape shape = {count, size[1], options.height, options.width};
  const BinSamples rows(boxes, 1, options.height, size[2], options);
  const BinSamples columns(boxes, 0, options.width, size[3], options);
  const auto image = [&](const Expr& box) { return ToInt(Clamp(images.stored({box}), 0, size[0] - 1)); };
  ir::Graph& graph = builder.Graph();

  if (options.samples == 0 && !options.maximum) {
    // The number of samples depends on the data, but the mean is linear along each axis.
    const Tensor down = BinWeights(graph, rows, {count, options.height, size[2]});
    const Tensor across = BinWeights(graph, columns, {count, options.width, size[3]});
    const Tensor narrowed = graph.AddContraction(
        With(shape, 2, size[2]), {size[3]},
        [&](const Index& at, const Index& tap) {
          return x({image(at[0]), at[1], at[2], tap[0]});
        },
        [&](const Index& at, const Index& tap) {
          return across({at[0], at[3], tap[0]});
        });
    return builder.Compute(
        shape, result,
        graph.AddContraction(
            shape, {size[2]},
            [&](const Index& at, const Index& tap) { return narrowed(With(at, 2, tap[0])); },
            [&](const Index& at, const Index& tap) {
              return down({at[0], at[2], tap[0]});
            }));
  }

  const ir::Reducer reducer = options.maximum ? ir::Reducer::kMax : ir::Reducer::kSum;
  const Expr nothing = IdentityOf(reducer, ir::ValueType::kFloat);
  const Tensor pooled = graph.AddReduction(
      reducer, shape, {rows.MostVisited(), columns.MostVisited()}, [&](const Index& at, const Index& tap) {
        const BinSamples::Sample row = rows.At(at[0], at[2], tap[0]);
        const BinSamples::Sample column = columns.At(at[0], at[3], tap[1]);
        Expr value = nothing;
        for (const Expr& term : WeightedElements(x, {image(at[0]), at[1]}, {row.taps, column.taps}, false))
          value = Accumulate(reducer, value, term);
        return Select(row.exists && column.exists, Select(row.touches && column.touches, value, 0.0F),
                      nothing);
      });
  return builder.Compute(shape, result, [&](const Index& at) {
    if (options.maximum) return Select(Equal(pooled(at), nothing), 0.0F, pooled(at));
    return pooled(at) / (rows.Count(at[0]) * columns.Count(at[0]));
  });
}

Value ConvolveDeformed(Builder& builder, const Value& x, const Value& weights,
                       const std::optional<Value>& bias, const Deformation& deformation,
                       const ConvolutionOptions& options, const Type& result) {
  const size_t axes = options.window.size();
  x.RequireRank(axes + 2);
  weights.RequireRank(axes + 2);
  const int64_t channels = x.Extents()[1];
  const int64_t groups = deformation.groups;
  Require(groups > 0 && channels > 0 && channels % groups == 0,
          "{} groups of offsets do not divide {} channels", groups, channels);
  const Shape kernel = Part(weights.Extents(), 2, axes + 2);
  const int64_t taps = ir::ElementCount(kernel);
  Window window = options.window;
  Shape shape = {x.Extents()[0], channels * taps};
  for (size_t axis = 0; axis < axes; ++axis) {
    window[axis].size = kernel[axis];
    shape.push_back(window[axis].Travel(x.Extents()[axis + 2]) / window[axis].stride + 1);
  }
  deformation.offsets.RequireShape(With(shape, 1, groups * taps * std::ssize(kernel)));
  if (deformation.mask) deformation.mask->RequireShape(With(shape, 1, groups * taps));

  // With each tap as a channel of its own, what is left is a pointwise convolution.
  const Value sampled = builder.Compute(shape, Element::kF32, [&](const Index& at) {
    const Expr channel = FloorDiv(at[1], taps);
    const Expr tap = FloorDiv(channel, channels / groups) * taps + FloorMod(at[1], taps);
    const Index in_window = ir::Unflatten(FloorMod(at[1], taps), kernel);
    std::vector<AxisTaps> around;
    for (size_t axis = 0; axis < axes; ++axis) {
      const Expr offset = deformation.offsets(With(at, 1, tap * axes + axis));
      around.push_back(TapsAround(ToFloat(window[axis].Source(at[axis + 2], in_window[axis])) + offset,
                                  Interpolation::kLinear));
    }
    const Expr sample = SumOf(WeightedElements(x, {at[0], channel}, around, true));
    return deformation.mask ? sample * (*deformation.mask)(With(at, 1, tap)) : sample;
  });
  const Value pointwise =
      Reshape(builder, weights, Joined({weights.Extents()[0], weights.Extents()[1] * taps}, Shape(axes, 1)));
  return Convolve(builder, sampled, pointwise, bias,
                  {.window = Window(axes),
                   .layout = Layout::kChannelsFirst,
                   .weight_layout = kOihw,
                   .groups = options.groups},
                  result);
}

}  // namespace clfuse::ops
