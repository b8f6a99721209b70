#include "ops/normalization.hpp"

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/elementwise.hpp"
#include "ops/movement.hpp"
#include "ops/pattern.hpp"

namespace clfuse::ort {
namespace {

float EpsilonOf(const Node& n) { return n.Float("epsilon", 1e-5F); }

Axes AxesFrom(int64_t axis, const Value& x) {
  return ops::AxisRange(ops::ResolveAxis(axis, x.Extents()), x.Rank());
}

// Before opset 13, the axis and all behind it count as one.
auto SoftmaxRule(bool logarithm) {
  return [logarithm](const Node& n) {
    const Value x = n.Input(0);
    const Axes axes =
        n.Version() < 13 ? AxesFrom(n.Int("axis", 1), x) : ops::ResolveAxes({n.Int("axis", -1)}, x.Extents());
    return Softmax(n.b, x, axes, {.logarithm = logarithm}, n.Result());
  };
}

Value HardmaxRule(const Node& n) {
  const Value x = n.Input(0);
  if (n.Version() >= 13) return Hardmax(n.b, x, n.Int("axis", -1), n.Result());
  const Shape rows = ops::Joined(ops::Without(x.Extents(), AxesFrom(n.Int("axis", 1), x)), {-1});
  return Reshape(n.b, Hardmax(n.b, Reshape(n.b, x, rows), -1, n.Result()), x.Extents());
}

Value BatchNormalization(const Node& n) {
  if (n.Flag("training_mode") || !n.Flag("spatial", true))
    Fail<Refusal>("it is in training mode, or not spatial");
  const Value x = n.Input(0);
  const ops::BatchStatistics statistics = {.mean = n.Input(3),
                                           .variance = n.Input(4),
                                           .scale = n.Input(1),
                                           .bias = n.Input(2),
                                           .epsilon = EpsilonOf(n)};
  const Value channels = x.Rank() == 1 ? Unsqueeze(n.b, x, {1}) : x;
  return Reshape(n.b, BatchNormalize(n.b, channels, 1, statistics, n.Result()), x.Extents());
}

// Normalizes each group of channels of each image. The scale and the bias have `per_group` elements for each.
Value NormalizeGroups(const Node& n, const Value& x, int64_t groups, int64_t per_group) {
  const Shape space = ops::Reordered(x.Extents(), SpatialAxesOf(x));
  const Value grouped =
      Reshape(n.b, x, ops::Joined({x.Extents()[0], groups, x.Extents()[1] / groups}, space));
  const auto parameter = [&](size_t input) {
    return Reshape(n.b, n.Input(input), ops::Joined({groups, per_group}, Shape(space.size(), 1)));
  };
  const ops::NormalizeOptions options = {
      .epsilon = EpsilonOf(n), .scale = parameter(1), .bias = parameter(2)};
  return Reshape(n.b, Normalize(n.b, grouped, AxesFrom(2, grouped), options, n.Result()).value, x.Extents());
}

int64_t ChannelsOf(const Value& x) {
  x.RequireShape(x.Rank() >= 2 && x.Extents()[1] > 0, "one with channels");
  return x.Extents()[1];
}

Value InstanceNormalization(const Node& n) {
  const Value x = n.Input(0);
  return NormalizeGroups(n, x, ChannelsOf(x), 1);
}

Value GroupNormalization(const Node& n) {
  const Value x = n.Input(0);
  const auto groups = n.Required<int64_t>("num_groups");
  Require(groups > 0 && ChannelsOf(x) % groups == 0, "{} groups do not divide {} channels", groups,
          ChannelsOf(x));
  return NormalizeGroups(n, x, groups, n.Version() < 21 ? 1 : ChannelsOf(x) / groups);
}

Results LayerNormalization(const Node& n) {
  const Value x = n.Input(0);
  const ops::Normalized result =
      Normalize(n.b, x, AxesFrom(n.Int("axis", -1), x),
                {.epsilon = EpsilonOf(n), .scale = n.Input(1), .bias = n.Optional(2)}, n.Result());
  return {result.value, result.mean, result.inverse_deviation};
}

Results RmsNormalization(const Node& n) {
  const Value x = n.Input(0);
  const ops::Normalized result =
      Normalize(n.b, x, AxesFrom(n.Int("axis", -1), x),
                {.epsilon = EpsilonOf(n), .root_mean_square = true, .scale = n.Input(1)}, n.Result());
  return {result.value, result.inverse_deviation};
}

// The simplified form has no bias behind the normalization, so the one before it comes an input earlier.
auto SkipNormalizationRule(bool simplified) {
  return [simplified](const Node& n) -> Results {
    Value sum = Binary(n.b, ops::BinaryOp::kAdd, n.Input(0), n.Input(1), Element::kF32);
    if (const auto bias = n.Optional(simplified ? 3 : 4))
      sum = Binary(n.b, ops::BinaryOp::kAdd, sum, *bias, Element::kF32);
    const ops::NormalizeOptions options = {EpsilonOf(n), simplified, n.Input(2),
                                           simplified ? std::nullopt : n.Optional(3)};
    const ops::Normalized result = Normalize(n.b, sum, AxesFrom(-1, sum), options, n.Result());
    return {result.value, result.mean, result.inverse_deviation, sum};
  };
}

Value MeanVarianceNormalization(const Node& n) {
  if (n.Version() < 9) Fail<Refusal>("it is the experimental form of before opset 9");
  const Value x = n.Input(0);
  // ONNX adds 1e-9 to the deviation.
  return Normalize(n.b, x, ops::ResolveAxes(n.List("axes", {0, 2, 3}), x.Extents()), {.epsilon = 1e-18F},
                   n.Result())
      .value;
}

Value LpNormalization(const Node& n) {
  const Value x = n.Input(0);
  return DivideByNorm(n.b, x, ops::ResolveAxes({n.Int("axis", -1)}, x.Extents()), n.Int("p", 2), n.Result());
}

Value Lrn(const Node& n) {
  const Value x = n.Input(0);
  const auto size = n.Required<int64_t>("size");
  Require(size > 0, "the size is {}", size);
  const ops::LocalResponseOptions options = {.before = (size - 1) / 2,
                                             .after = size / 2,
                                             .bias = n.Float("bias", 1),
                                             .alpha = n.Float("alpha", 1e-4F) / static_cast<float>(size),
                                             .beta = n.Float("beta", 0.75F)};
  return LocalResponseNormalize(n.b, x, ops::ResolveAxes({1}, x.Extents()), options, n.Result());
}

}  // namespace

Rules NormalizationRules() {
  return {
      {"BatchNormalization", BatchNormalization},
      {"GroupNormalization", GroupNormalization},
      {"Hardmax", HardmaxRule},
      {"InstanceNormalization", InstanceNormalization},
      {"LayerNormalization", LayerNormalization},
      {"LogSoftmax", SoftmaxRule(true)},
      {"LpNormalization", LpNormalization},
      {"LRN", Lrn},
      {"MeanVarianceNormalization", MeanVarianceNormalization},
      {"RMSNormalization", RmsNormalization},
      {"Softmax", SoftmaxRule(false)},
      // ONNX Runtime's own, though in the standard domain.
      {"SimplifiedLayerNormalization", RmsNormalization},
      {"com.microsoft.SkipLayerNormalization", SkipNormalizationRule(false)},
      {"com.microsoft.SkipSimplifiedLayerNormalization", SkipNormalizationRule(true)},
  };
}

}  // namespace clfuse::ort
