#include "tools/networks/network.hpp"

#include <cmath>
#include <functional>
#include <numeric>

#include "support/arithmetic.hpp"

namespace clfuse::tools {
namespace {

using Value = NetworkBuilder::Value;

constexpr float kBiasDeviation = 0.05F;

Dimensions ShapeAfter(const SlidingWindow& window, const Value& x, unsigned channels) {
  const unsigned size = CeilDiv(x.shape[1] - (window.is_padded ? 0 : window.height - 1), window.stride);
  return {x.shape[0], size, size, channels};
}

// Makes up for a rectifier, which halves the mean square.
float HeDeviation(unsigned fan_in) { return std::sqrt(2.0F / static_cast<float>(fan_in)); }

}  // namespace

Value NetworkBuilder::Input(std::string name, Dimensions shape) {
  return Append({Kind::kInput, std::move(name), {}, std::move(shape)});
}

LayerList NetworkBuilder::Finish(std::string name, const Value& output) && {
  Append({Kind::kOutput, std::move(name), {output.layer}, output.shape});
  return std::move(layers_);
}

Value NetworkBuilder::Weights(Dimensions shape, float deviation, float mean) {
  // The standard's distributions differ between libraries; its generators do not.
  const float bound = deviation * std::sqrt(3.0F);
  std::vector<float> values(std::reduce(shape.begin(), shape.end(), size_t{1}, std::multiplies()));
  for (float& value : values) value = mean + bound * (static_cast<float>(random_()) * 0x1p-31F - 1);
  return Append(
      {.kind = Kind::kConstant, .name = "weights", .shape = std::move(shape), .elements = std::move(values)});
}

Value NetworkBuilder::Convolution(const Value& x, unsigned channels, const SlidingWindow& window,
                                  float gain) {
  const Value weights = Weights({channels, window.height, window.width, ChannelsOf(x)},
                                gain * HeDeviation(window.height * window.width * ChannelsOf(x)));
  const std::vector inputs{x.layer, weights.layer, Weights({channels}, kBiasDeviation).layer};
  return Append({Kind::kConvolution, NextName("conv"), inputs, ShapeAfter(window, x, channels), window});
}

Value NetworkBuilder::Depthwise(const Value& x, unsigned window, unsigned stride) {
  const unsigned channels = ChannelsOf(x);
  const Value weights = Weights({1, window, window, channels}, HeDeviation(window * window));
  const std::vector inputs{x.layer, weights.layer, Weights({channels}, kBiasDeviation).layer};
  const SlidingWindow square{.height = window, .stride = stride};
  return Append({Kind::kDepthwise, NextName("depthwise"), inputs, ShapeAfter(square, x, channels), square});
}

Value NetworkBuilder::Dense(const Value& x, unsigned channels, float gain) {
  const Value weights = Weights({channels, ChannelsOf(x)}, gain * HeDeviation(ChannelsOf(x)));
  const std::vector inputs{x.layer, weights.layer, Weights({channels}, kBiasDeviation).layer};
  return Append({Kind::kDense, NextName("dense"), inputs, {x.shape[0], channels}});
}

Value NetworkBuilder::Mean(const Value& x, Dimensions axes) {
  NetworkLayer layer{Kind::kMean, NextName("mean"), {x.layer}, x.shape};
  for (const unsigned axis : axes) layer.shape[axis] = 1;
  layer.axes = std::move(axes);
  return Append(std::move(layer));
}

Value NetworkBuilder::Activate(const Value& x, Activation activation) {
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      return Append({Kind::kRelu, NextName("relu"), {x.layer}, x.shape});
    case Activation::kRelu6:
      return Append({Kind::kRelu6, NextName("relu"), {x.layer}, x.shape});
    case Activation::kSigmoid:
      return Append({Kind::kSigmoid, NextName("sigmoid"), {x.layer}, x.shape});
    case Activation::kHardSigmoid: {
      // As TensorFlow's converter spells it, which moves the added 3 into the bias before.
      const Value clipped = Activate(x, Activation::kRelu6);
      return Multiply(clipped, Weights({1}, 0, 1.0F / 6));
    }
    case Activation::kSwish:
      return Multiply(x, Activate(x, Activation::kSigmoid));
    case Activation::kHardSwish:
      return Append({Kind::kHardSwish, NextName("hardswish"), {x.layer}, x.shape});
  }
  return x;
}

Value NetworkBuilder::Reshape(const Value& x, Dimensions shape) {
  return Append({Kind::kReshape, NextName("reshape"), {x.layer}, std::move(shape)});
}

Value NetworkBuilder::Transpose(const Value& x, Dimensions order) {
  NetworkLayer layer{Kind::kTranspose, NextName("transpose"), {x.layer}};
  for (const unsigned axis : order) layer.shape.push_back(x.shape[axis]);
  layer.axes = std::move(order);
  return Append(std::move(layer));
}

Value NetworkBuilder::MatMul(const Value& x, const Value& y) {
  Dimensions shape = x.shape;
  shape.back() = ChannelsOf(y);
  return Append({Kind::kMatMul, NextName("matmul"), {x.layer, y.layer}, shape});
}

Value NetworkBuilder::Concat(const std::vector<Value>& parts) {
  NetworkLayer layer{Kind::kConcat, NextName("concat"), {}, parts.front().shape};
  layer.shape.back() = 0;
  for (const Value& part : parts) {
    layer.inputs.push_back(part.layer);
    layer.shape.back() += ChannelsOf(part);
  }
  return Append(std::move(layer));
}

Value NetworkBuilder::Named(std::string name, Value x) {
  layers_[x.layer].name = std::move(name);
  return x;
}

std::string NetworkBuilder::NextName(const char* kind) { return kind + std::to_string(++layer_count_); }

Value NetworkBuilder::Append(NetworkLayer layer) {
  layers_.push_back(std::move(layer));
  return {layers_.size() - 1, layers_.back().shape};
}

Value NetworkBuilder::Pool(Kind kind, const Value& x, const SlidingWindow& window) {
  return Append({kind, NextName("pool"), {x.layer}, ShapeAfter(window, x, ChannelsOf(x)), window});
}

Value NetworkBuilder::Combine(Kind kind, const char* name, const Value& x, const Value& y) {
  return Append({kind, NextName(name), {x.layer, y.layer}, x.shape});
}

}  // namespace clfuse::tools
