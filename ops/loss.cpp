#include "ops/loss.hpp"

namespace clfuse::ops {

Value NegativeLogLikelihood(Builder& builder, const Value& logarithms, const Value& labels,
                            const LossOptions& options, const Type& result) {
  logarithms.RequireShape(logarithms.Rank() >= 2, "[batch, classes, ...]");
  const int64_t classes = logarithms.Extents()[1];
  const Shape shape = Without(logarithms.Extents(), {1});
  labels.RequireType(labels.type.IsPlainInteger(), "an integer");
  labels.RequireShape(shape);
  if (options.weights) options.weights->RequireShape({classes});

  const auto label = [&](const Index& at) { return ToInt(labels.stored(at)); };
  const auto weighted = [&](const Index& at, const Expr& value) {
    Expr counts = labels.stored(at) >= 0 && labels.stored(at) < classes;
    if (options.ignored_label)
      counts = counts && !Equal(labels.stored(at), IntegerLiteral(*options.ignored_label));
    return Select(counts, options.weights ? (*options.weights)({label(at)}) * value : value, 0.0F);
  };
  const auto loss = [&](const Index& at) { return weighted(at, -logarithms(Inserted(at, 1, label(at)))); };
  if (options.reduction == LossOptions::Reduction::kNone) return builder.Compute(shape, result, loss);

  const auto total = [&](const Body& value) {
    return ReduceOver(builder.Graph(), ir::Reducer::kSum, shape, AxisRange(0, shape.size()),
                      value)(Index(shape.size()));
  };
  Expr value = total(loss);
  if (options.reduction == LossOptions::Reduction::kWeightedMean)
    value = value / total([&](const Index& at) { return weighted(at, 1.0F); });
  return builder.Compute({}, result, [&](const Index&) { return value; });
}

}  // namespace clfuse::ops
