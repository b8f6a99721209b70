// Reductions, rankings, softmax and normalizations.

#include "ops/reduction.hpp"

#include "hosts/litert/node.hpp"
#include "ops/normalization.hpp"

namespace clfuse::litert {
namespace {

using ops::ReducedAxes;
using ops::ReduceOp;

Axes LastAxisOf(const Node& node) { return {ops::ResolveAxis(-1, node.InputShape())}; }

template <ReduceOp kOp>
void LowerReduce(Builder& b, const Node& node) {
  const Value x = node.Input();
  const Axes axes = x.Rank() == 0 ? Axes() : ops::ResolveAxes(node.Integers(1), x.Extents());
  node.Give(
      Reduce(b, kOp, x, axes, node.Params<bool>() ? ReducedAxes::kKeep : ReducedAxes::kDrop, node.Result()));
}

template <ops::Extreme kExtreme>
void LowerArgReduce(Builder& b, const Node& node) {
  const ops::ArgReduceOptions options = {
      .extreme = kExtreme, .nan = ops::ArgReduceOptions::Nan::kWinsIfFirst, .reduced = ReducedAxes::kDrop};
  node.Give(ArgReduce(b, node.Input(), node.Integer(1), options, node.Result().element));
}

void LowerTopK(Builder& b, const Node& node) {
  const auto [values, positions] =
      TopK(b, node.Input(), -1, node.Integer(1), ops::Extreme::kLargest, node.Result(1).element);
  node.GiveAll({values, positions});
}

void LowerCumSum(Builder& b, const Node& node) {
  const auto p = node.Params<abi::CumsumParams>();
  node.Give(CumSum(b, node.Input(), node.Integer(1), {p.exclusive, p.reverse}, node.Result()));
}

void LowerSoftmax(Builder& b, const Node& node) {
  const auto beta = node.Params<float>();
  Require(beta >= 0, "beta is {}", beta);
  node.Give(Softmax(b, node.Input(), LastAxisOf(node), {.beta = beta}, node.Result()));
}

void LowerLogSoftmax(Builder& b, const Node& node) {
  node.Give(Softmax(b, node.Input(), LastAxisOf(node), {.logarithm = true}, node.Result()));
}

void LowerL2Normalization(Builder& b, const Node& node) {
  constexpr float kLeastNorm = 1e-6F;
  node.Give(L2Normalize(b, node.Input(), LastAxisOf(node), kLeastNorm * kLeastNorm, node.Result()),
            node.Params<abi::Activation>());
}

void LowerLocalResponse(Builder& b, const Node& node) {
  const auto p = node.Params<abi::LocalResponseNormParams>();
  node.Give(LocalResponseNormalize(b, node.Input(), LastAxisOf(node),
                                   {p.radius, p.radius, p.bias, p.alpha, p.beta}, node.Result()));
}

}  // namespace

Rules ReductionRules() {
  return {
      {"ARG_MAX", LowerArgReduce<ops::Extreme::kLargest>},
      {"ARG_MIN", LowerArgReduce<ops::Extreme::kSmallest>},
      {"CUMSUM", LowerCumSum},
      {"L2_NORMALIZATION", LowerL2Normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", LowerLocalResponse},
      {"LOG_SOFTMAX", LowerLogSoftmax},
      {"MEAN", LowerReduce<ReduceOp::kMean>},
      {"REDUCE_ALL", LowerReduce<ReduceOp::kMin>},
      {"REDUCE_ANY", LowerReduce<ReduceOp::kMax>},
      {"REDUCE_MAX", LowerReduce<ReduceOp::kMax>},
      {"REDUCE_MIN", LowerReduce<ReduceOp::kMin>},
      {"REDUCE_PROD", LowerReduce<ReduceOp::kProduct>},
      {"SOFTMAX", LowerSoftmax},
      {"SUM", LowerReduce<ReduceOp::kSum>},
      {"TOPK_V2", LowerTopK},
  };
}

}  // namespace clfuse::litert
