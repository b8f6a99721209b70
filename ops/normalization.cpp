#include "ops/normalization.hpp"

#include <algorithm>

#include "compiler/ir/power.hpp"

namespace clfuse::ops {

Value Softmax(Builder& builder, const Value& x, const Axes& axes, const SoftmaxOptions& options,
              const Type& result) {
  const Tensor peak = ReduceOver(builder.Graph(), ir::Reducer::kMax, x.Extents(), axes, x);
  const auto exponent = [&](const Index& at) { return (x(at) - LoadBroadcast(peak, at)) * options.beta; };
  const Tensor total = ReduceOver(builder.Graph(), ir::Reducer::kSum, x.Extents(), axes,
                                  [&](const Index& at) { return Exp(exponent(at)); });
  return builder.Compute(x.Extents(), result, [&](const Index& at) {
    return options.logarithm ? exponent(at) - Log(LoadBroadcast(total, at))
                             : Exp(exponent(at)) / LoadBroadcast(total, at);
  });
}

Normalized Normalize(Builder& builder, const Value& x, const Axes& axes, const NormalizeOptions& options,
                     const Type& result) {
  if (options.scale) options.scale->RequireBroadcastTo(x.Extents());
  if (options.bias) options.bias->RequireBroadcastTo(x.Extents());
  const auto count = static_cast<float>(ir::ElementCount(Reordered(x.Extents(), axes)));
  const Tensor sum = ReduceOver(builder.Graph(), ir::Reducer::kSum, x.Extents(), axes, x);
  const auto mean = [&](const Index& at) {
    return options.root_mean_square ? 0.0F : LoadBroadcast(sum, at) / count;
  };
  const auto deviation = [&](const Index& at) { return options.root_mean_square ? x(at) : x(at) - mean(at); };
  const Tensor squares = ReduceOver(builder.Graph(), ir::Reducer::kSum, x.Extents(), axes,
                                    [&](const Index& at) { return deviation(at) * deviation(at); });
  const auto variance = [&](const Index& at) { return LoadBroadcast(squares, at) / count; };
  const auto spread = [&](const Index& at) { return Sqrt(variance(at) + options.epsilon); };
  const auto normalized = [&](const Index& at) {
    const Expr scaled = options.scale ? deviation(at) * builder.Inlined(*options.scale)(at) : deviation(at);
    return options.bias ? scaled / spread(at) + builder.Inlined(*options.bias)(at) : scaled / spread(at);
  };
  return {builder.Compute(x.Extents(), result, normalized), builder.Compute(sum.shape, Element::kF32, mean),
          builder.Compute(sum.shape, Element::kF32, variance),
          builder.Compute(sum.shape, Element::kF32, [&](const Index& at) { return 1.0F / spread(at); })};
}

Value BatchNormalize(Builder& builder, const Value& x, int64_t channel_axis,
                     const BatchStatistics& statistics, const Type& result) {
  const size_t axis = ResolveAxis(channel_axis, x.Extents());
  const int64_t channels = x.Extents()[axis];
  const BatchStatistics& s = statistics;
  for (const Value* vector : {&s.mean, &s.variance, &s.bias, &s.scale}) vector->RequireCount(channels);
  const Value gain = builder.Compute({channels}, Element::kF32, [&](const Index& at) {
    return s.scale.Flat(at[0]) / Sqrt(s.variance.Flat(at[0]) + s.epsilon);
  });
  const Value shift = builder.Compute({channels}, Element::kF32, [&](const Index& at) {
    return s.bias.Flat(at[0]) - gain(at) * s.mean.Flat(at[0]);
  });
  return builder.Compute(x.Extents(), result,
                         [&](const Index& at) { return gain({at[axis]}) * x(at) + shift({at[axis]}); });
}

Value L2Normalize(Builder& builder, const Value& x, const Axes& axes, float least_squares,
                  const Type& result) {
  const Tensor squares = ReduceOver(builder.Graph(), ir::Reducer::kSum, x.Extents(), axes,
                                    [&](const Index& at) { return x(at) * x(at); });
  return builder.Compute(x.Extents(), result, [&](const Index& at) {
    return x(at) * (1.0F / Sqrt(Max(LoadBroadcast(squares, at), least_squares)));
  });
}

Value DivideByNorm(Builder& builder, const Value& x, const Axes& axes, int64_t p, const Type& result) {
  Require(p == 1 || p == 2, "the norm's order is {}, not 1 or 2", p);
  const Tensor sums = ReduceOver(builder.Graph(), ir::Reducer::kSum, x.Extents(), axes,
                                 [&](const Index& at) { return p == 1 ? Abs(x(at)) : x(at) * x(at); });
  return builder.Compute(x.Extents(), result, [&](const Index& at) {
    const Expr sum = LoadBroadcast(sums, at);
    return Select(Equal(sum, 0.0F), 0.0F, x(at) / (p == 1 ? sum : Sqrt(sum)));
  });
}

Value LocalResponseNormalize(Builder& builder, const Value& x, const Axes& axes,
                             const LocalResponseOptions& options, const Type& result) {
  Require(std::min(options.before, options.after) >= 0,
          "the window reaches {} before and {} after its center", options.before, options.after);
  Shape before;
  Shape extents;
  for (const int64_t extent : Reordered(x.Extents(), axes)) {
    const int64_t farthest = std::max<int64_t>(extent - 1, 0);
    before.push_back(std::min(options.before, farthest));
    extents.push_back(before.back() + 1 + std::min(options.after, farthest));
  }
  const Tensor squares =
      builder.Graph().AddReduction(ir::Reducer::kSum, x.Extents(), extents, [&](Index at, const Index& tap) {
        for (size_t i = 0; i < axes.size(); ++i) at[axes[i]] = at[axes[i]] + tap[i] - before[i];
        const Expr value = Select(Inside(at, x.Extents()), x(at), 0.0F);
        return value * value;
      });
  return builder.Compute(x.Extents(), result, [&](const Index& at) {
    return x(at) * ir::ApproximatePow(options.bias + squares(at) * options.alpha, -options.beta);
  });
}

}  // namespace clfuse::ops
