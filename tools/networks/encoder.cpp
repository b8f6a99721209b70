#include "tools/networks/encoder.hpp"

#include <cmath>

namespace clfuse::tools {
namespace {

using Tokens = NetworkBuilder::Value;

// No rectifier follows, so 0.7 would keep the values' size. Residual branches are smaller.
constexpr float kHeadGain = 0.9F;
constexpr float kHiddenGain = 0.7F;
constexpr float kResidualGain = 0.35F;

Tokens Scalar(NetworkBuilder& net, size_t rank, float number) {
  return net.Weights(Dimensions(rank, 1), 0, number);
}

Tokens LayerNorm(NetworkBuilder& net, const Tokens& x) {
  const Tokens centered = net.Subtract(x, net.Mean(x, {1}));
  const Tokens variance = net.Mean(net.Multiply(centered, centered), {1});
  Tokens y = net.Multiply(centered, net.Rsqrt(net.Add(variance, Scalar(net, 2, 1e-5F))));
  y = net.Multiply(y, net.Weights({1, x.shape[1]}, 0.1F, 1));
  return net.Add(y, net.Weights({1, x.shape[1]}, 0.1F));
}

Tokens SelfAttention(NetworkBuilder& net, const Tokens& x, const EncoderSize& size) {
  const unsigned depth = size.width / size.heads;
  const auto heads = [&](const Dimensions& order) {
    const Tokens projected = net.Dense(x, size.width, kHeadGain);
    return net.Transpose(net.Reshape(projected, {size.batch, size.tokens, size.heads, depth}), order);
  };
  const Tokens queries = heads({0, 2, 1, 3});
  const Tokens products = net.MatMul(queries, heads({0, 2, 3, 1}));
  const Tokens weights =
      net.Softmax(net.Multiply(products, Scalar(net, 4, 1 / std::sqrt(static_cast<float>(depth)))));
  const Tokens mixed = net.Transpose(net.MatMul(weights, heads({0, 2, 1, 3})), {0, 2, 1, 3});
  return net.Dense(net.Reshape(mixed, x.shape), size.width, kResidualGain);
}

// With CLIP's approximation of GELU.
Tokens FeedForward(NetworkBuilder& net, const Tokens& x) {
  const Tokens hidden = net.Dense(x, 4 * x.shape[1], kHiddenGain);
  const Tokens gate =
      net.Activate(net.Multiply(hidden, Scalar(net, 2, 1.702F)), NetworkBuilder::Activation::kSigmoid);
  return net.Dense(net.Multiply(hidden, gate), x.shape[1], kResidualGain);
}

}  // namespace

LayerList DescribeEncoder(const EncoderSize& size) {
  NetworkBuilder net;
  Tokens x = net.Input("tokens", {size.batch * size.tokens, size.width});
  for (unsigned block = 0; block < size.blocks; ++block) {
    x = net.Add(x, SelfAttention(net, LayerNorm(net, x), size));
    x = net.Add(x, FeedForward(net, LayerNorm(net, x)));
  }
  x = LayerNorm(net, x);
  return std::move(net).Finish("features", x);
}

}  // namespace clfuse::tools
