// Convolutions and matrix products.

#include <algorithm>

#include "layer_support/layer.hpp"
#include "ops/convolution.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"

namespace clfuse::lowering {
namespace {

Value Weights(const Layer& layer) { return layer.Input(1, "the weight tensor"); }

std::optional<Value> Bias(const Layer& layer, bool enabled) {
  return enabled ? std::optional(layer.Scaled(2, "the bias")) : std::nullopt;
}

// The weights follow the data's layout.
ops::ConvolutionOptions PlanarOptions(ops::Window window, armnn::DataLayout data_layout) {
  const ops::Layout layout = LayoutOf(data_layout);
  return {.window = std::move(window),
          .layout = layout,
          .weight_layout = layout == ops::Layout::kChannelsLast ? ops::kOhwi : ops::kOihw};
}

template <typename Descriptor>
ops::Window PlanarWindow(const Descriptor& d) {
  return {{1, d.m_StrideY, d.m_DilationY, d.m_PadTop, d.m_PadBottom},
          {1, d.m_StrideX, d.m_DilationX, d.m_PadLeft, d.m_PadRight}};
}

void LowerConvolution2d(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Convolution2dDescriptor>();
  layer.Give(Convolve(b, layer.Input(), Weights(layer), Bias(layer, d.m_BiasEnabled),
                      PlanarOptions(PlanarWindow(d), d.m_DataLayout), layer.OutputType()));
}

void LowerConvolution3d(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Convolution3dDescriptor>();
  const ops::WindowAxis depth = {1, d.m_StrideZ, d.m_DilationZ, d.m_PadFront, d.m_PadBack};
  const ops::ConvolutionOptions options = {.window = ops::Joined({depth}, PlanarWindow(d)),
                                           .layout = LayoutOf(d.m_DataLayout),
                                           .weight_layout = ops::kHwio};
  layer.Give(
      Convolve(b, layer.Input(), Weights(layer), Bias(layer, d.m_BiasEnabled), options, layer.OutputType()));
}

void LowerDepthwise(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::DepthwiseConvolution2dDescriptor>();
  const Value x = layer.Input();
  const ops::Layout layout = LayoutOf(d.m_DataLayout);
  const ops::ConvolutionOptions options = {.window = PlanarWindow(d),
                                           .layout = layout,
                                           .weight_layout = ops::kIhwo,
                                           .groups = x.Extents()[ops::ImageAxes(layout, x.Rank()).Channel()]};
  layer.Give(Convolve(b, x, Weights(layer), Bias(layer, d.m_BiasEnabled), options, layer.OutputType()));
}

// The host computes with the padding modulo 2^32, and parsers rely on that to enlarge the output at its end.
void LowerTransposeConvolution(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::TransposeConvolution2dDescriptor>();
  const ops::Window window = {{1, d.m_StrideY, 1, d.m_PadTop, static_cast<int32_t>(d.m_PadBottom)},
                              {1, d.m_StrideX, 1, d.m_PadLeft, static_cast<int32_t>(d.m_PadRight)}};
  layer.Give(ConvolveTransposed(b, layer.Input(), Weights(layer), Bias(layer, d.m_BiasEnabled),
                                PlanarOptions(window, d.m_DataLayout), layer.OutputType()));
}

void LowerFullyConnected(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::FullyConnectedDescriptor>();
  layer.Give(FullyConnected(b, layer.Input(), Weights(layer), d.m_TransposeWeightMatrix ? 0 : 1,
                            Bias(layer, d.m_BiasEnabled), layer.OutputType()));
}

// The order of axes that puts the matrices last. With trailing channels they are the two axes before those.
Axes MatricesLast(size_t rank, bool trailing_channels) {
  Axes order = ops::AxisRange(0, rank);
  if (trailing_channels) std::rotate(order.end() - 3, order.end() - 1, order.end());
  return order;
}

// What Arm NN calls the adjoint is the adjugate, but that it leaves a 1 x 1 matrix as it is.
Value Matrices(Builder& b, const Value& x, bool trailing_channels, bool transpose, bool adjoint) {
  x.RequireShape(x.Rank() >= (trailing_channels ? 3U : 2U), "one with matrices in this data layout");
  Require(!transpose || !adjoint, "{} is to be both transposed and adjoint", x.name);
  Axes order = MatricesLast(x.Rank(), trailing_channels);
  if (transpose) std::swap(order[x.Rank() - 2], order[x.Rank() - 1]);
  const Value matrices = Transpose(b, x, order);
  const bool single = ops::Part(matrices.Extents(), x.Rank() - 2, x.Rank()) == Shape{1, 1};
  return adjoint && !single ? Adjugate(b, matrices).Named(x.name) : matrices;
}

void LowerBatchMatMul(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::BatchMatMulDescriptor>();
  Require(LayoutOf(d.m_DataLayoutX) == LayoutOf(d.m_DataLayoutY),
          "one input has its channels first and the other last");
  const bool trailing_channels = LayoutOf(d.m_DataLayoutX) == ops::Layout::kChannelsLast;
  const Value x = Matrices(b, layer.Input(0), trailing_channels, d.m_TransposeX, d.m_AdjointX);
  const Value y = Matrices(b, layer.Input(1), trailing_channels, d.m_TransposeY, d.m_AdjointY);
  const Value product = MatMul(b, x, y, {}, layer.OutputType().QuantizedAxis() ? Type() : layer.OutputType());
  layer.Give(Transpose(b, product, ops::InverseOrder(MatricesLast(product.Rank(), trailing_channels))));
}

}  // namespace

Rules ProductRules() {
  using armnn::LayerType;
  return {
      {LayerType::BatchMatMul, LowerBatchMatMul},
      {LayerType::Convolution2d, LowerConvolution2d},
      {LayerType::Convolution3d, LowerConvolution3d},
      {LayerType::DepthwiseConvolution2d, LowerDepthwise},
      {LayerType::FullyConnected, LowerFullyConnected},
      {LayerType::TransposeConvolution2d, LowerTransposeConvolution},
  };
}

}  // namespace clfuse::lowering
