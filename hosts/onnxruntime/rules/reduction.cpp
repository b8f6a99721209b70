#include "ops/reduction.hpp"

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/loss.hpp"
#include "ops/normalization.hpp"

namespace clfuse::ort {
namespace {

using ops::Extreme;
using ops::ReducedAxes;
using ops::ReduceOp;

ReducedAxes ReducedAxesOf(const Node& n) {
  return n.Flag("keepdims", true) ? ReducedAxes::kKeep : ReducedAxes::kDrop;
}

Rule ReduceRule(std::string_view type, ReduceOp op) {
  const auto lower = [op](const Node& n) {
    const Value x = n.Input(0);
    Axes axes = ops::ResolveAxes(n.AttributeOrInput("axes", 1), x.Extents());
    if (axes.empty() && !n.Flag("noop_with_empty_axes")) axes = ops::AxisRange(0, x.Rank());
    return Reduce(n.b, op, x, axes, ReducedAxesOf(n), n.Result());
  };
  return {type, lower, {1}};
}

auto GlobalPoolRule(ReduceOp op) {
  return [op](const Node& n) {
    const Value x = n.Narrow(0);
    return Reduce(n.b, op, x, SpatialAxesOf(x), ReducedAxes::kKeep, n.Result());
  };
}

Value GlobalLpPool(const Node& n) {
  const int64_t p = n.Int("p", 2);
  if (p != 1 && p != 2) Fail<Refusal>("the norm's order is {}, not 1 or 2", p);
  return GlobalPoolRule(p == 1 ? ReduceOp::kL1 : ReduceOp::kL2)(n);
}

auto ArgReduceRule(Extreme extreme) {
  return [extreme](const Node& n) {
    const ops::ArgReduceOptions options = {
        .extreme = extreme, .last_wins = n.Flag("select_last_index"), .reduced = ReducedAxesOf(n)};
    return ArgReduce(n.b, n.Input(0), n.Int("axis", 0), options, n.Result());
  };
}

Results TopKRule(const Node& n) {
  const int64_t k = n.Has(1) ? n.KnownInt(1) : n.Required<int64_t>("k");
  const Extreme extreme = n.Flag("largest", true) ? Extreme::kLargest : Extreme::kSmallest;
  const auto [values, positions] = TopK(n.b, n.Input(0), n.Int("axis", -1), k, extreme, Element::kS32);
  return {values, positions};
}

auto CumulativeRule(decltype(ops::CumSum)* accumulate) {
  return [accumulate](const Node& n) {
    return accumulate(n.b, n.Input(0), n.KnownInt(1), {n.Flag("exclusive"), n.Flag("reverse")}, n.Result());
  };
}

Value Loss(const Node& n, const Value& logarithms) {
  using Reduction = ops::LossOptions::Reduction;
  const auto reduction = n.Choice<Reduction>(
      "reduction",
      {{"mean", Reduction::kWeightedMean}, {"sum", Reduction::kSum}, {"none", Reduction::kNone}});
  return NegativeLogLikelihood(n.b, logarithms, n.Input(1),
                               {reduction, n.Optional(2), n.Find<int64_t>("ignore_index")}, n.Result());
}

Results SoftmaxCrossEntropyLoss(const Node& n) {
  const Value scores = n.Input(0);
  const Value logarithms =
      Softmax(n.b, scores, ops::ResolveAxes({1}, scores.Extents()), {.logarithm = true}, Element::kF32);
  return {Loss(n, logarithms), logarithms};
}

}  // namespace

Rules ReductionRules() {
  return {
      ReduceRule("ReduceL1", ReduceOp::kL1),
      ReduceRule("ReduceL2", ReduceOp::kL2),
      ReduceRule("ReduceLogSum", ReduceOp::kLogSum),
      ReduceRule("ReduceLogSumExp", ReduceOp::kLogSumExp),
      ReduceRule("ReduceMax", ReduceOp::kMax),
      ReduceRule("ReduceMean", ReduceOp::kMean),
      ReduceRule("ReduceMin", ReduceOp::kMin),
      ReduceRule("ReduceProd", ReduceOp::kProduct),
      ReduceRule("ReduceSum", ReduceOp::kSum),
      ReduceRule("ReduceSumSquare", ReduceOp::kSumOfSquares),
      {"GlobalAveragePool", GlobalPoolRule(ReduceOp::kMean)},
      {"GlobalLpPool", GlobalLpPool},
      {"GlobalMaxPool", GlobalPoolRule(ReduceOp::kMax)},
      {"ArgMax", ArgReduceRule(Extreme::kLargest)},
      {"ArgMin", ArgReduceRule(Extreme::kSmallest)},
      {"TopK", TopKRule, {1}},
      {"CumProd", CumulativeRule(ops::CumProduct), {1}},
      {"CumSum", CumulativeRule(ops::CumSum), {1}},
      {"NegativeLogLikelihoodLoss", [](const Node& n) { return Loss(n, n.Input(0)); }},
      {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss},
  };
}

}  // namespace clfuse::ort
