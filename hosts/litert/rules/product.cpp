// Convolutions and matrix products.

#include <cstring>
#include <utility>

#include "hosts/litert/node.hpp"
#include "hosts/litert/rules/window.hpp"
#include "ops/conversion.hpp"
#include "ops/convolution.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"

namespace clfuse::litert {
namespace {

struct Operands {
  Value x;
  Value weights;
  std::optional<Value> bias;
  Type result;
};

// Whatever scale the file gives an integer bias, the host adds it to the sum of the integer products.
Value ScaledLikeSum(Builder& b, const Value& bias, const Value& x, const Value& weights) {
  x.RequireType(x.type.HasFixedQuantization(), "one with a single scale, as an integer bias needs");
  const ops::Quantization& quantization = weights.type.SoundQuantization();
  std::vector<float> scales = {quantization.scale};
  if (quantization.scales) scales = b.Known<float>({*quantization.scales}).value_or(scales);
  for (float& scale : scales) scale *= x.type.quantization->scale;
  const Value flat = Reshape(b, bias, {bias.Count()});
  return flat.As(QuantizedType(b, bias.type.element, flat.Extents(), 0, std::move(scales), 0));
}

// Float data with quantized weights is computed in floats, where the host would quantize the data too.
Operands OperandsOf(Builder& b, const Node& node, size_t data = 0, size_t bias = 2) {
  Operands operands = {node.Input(data), node.Input(1), node.OptionalInput(bias), node.Result()};
  auto& [x, weights, offsets, result] = operands;
  for (const Value* operand : {&x, &weights})
    operand->RequireType(operand->type.IsFloat() || operand->type.IsQuantized(),
                         "a float or a quantized one");
  if (x.type.IsFloat()) weights = node.HybridWeights(1);
  Require(!result.IsPlainInteger(), "the output is an integer without a scale");
  if (offsets && offsets->type.IsPlainInteger()) offsets = ScaledLikeSum(b, *offsets, x, weights);
  return operands;
}

void GiveConvolution(Builder& b, const Node& node, const ops::ConvolutionOptions& options,
                     abi::Activation activation) {
  const auto [x, weights, bias, result] = OperandsOf(b, node);
  node.Give(Convolve(b, x, weights, bias, options, result), activation);
}

int64_t ChannelsOf(const Node& node, size_t input) {
  node.Input(input).RequireRank(4);
  return node.InputShape(input).back();
}

void LowerConv2d(Builder& b, const Node& node) {
  const auto p = node.Params<abi::ConvParams>();
  GiveConvolution(b, node,
                  {.window = PlanarWindow(p.sliding, p.dilation_height_factor, p.dilation_width_factor),
                   .padding = Translate(p.sliding.padding),
                   .groups = ChannelsOf(node, 0) / std::max<int64_t>(ChannelsOf(node, 1), 1)},
                  p.activation);
}

void LowerDepthwiseConv2d(Builder& b, const Node& node) {
  const auto p = node.Params<abi::DepthwiseConvParams>();
  GiveConvolution(b, node,
                  {.window = PlanarWindow(p.sliding, p.dilation_height_factor, p.dilation_width_factor),
                   .padding = Translate(p.sliding.padding),
                   .weight_layout = ops::kIhwo,
                   .groups = ChannelsOf(node, 0)},
                  p.activation);
}

ops::ConvolutionOptions VolumeOptions(const abi::Conv3DParams& p, ops::WeightLayout weight_layout) {
  const ops::WindowAxis depth = {1, p.stride_depth, p.dilation_depth_factor};
  return {.window = ops::Joined({depth},
                                PlanarWindow(p.sliding, p.dilation_height_factor, p.dilation_width_factor)),
          .padding = Translate(p.sliding.padding),
          .weight_layout = weight_layout};
}

void LowerConv3d(Builder& b, const Node& node) {
  const auto p = node.Params<abi::Conv3DParams>();
  GiveConvolution(b, node, VolumeOptions(p, ops::kHwio), p.activation);
}

// It crops what the convolution from the result back to the input would pad.
void GiveTransposed(Builder& b, const Node& node, ops::ConvolutionOptions options,
                    abi::Activation activation) {
  const auto [x, weights, bias, result] = OperandsOf(b, node, 2, 3);
  const Shape shape = node.Integers(0);
  const size_t rank = options.window.size() + 2;
  weights.RequireRank(rank);
  Require(shape.size() == rank, "the output is to have the shape {}", ops::Describe(shape));
  const Shape size = ops::Reordered(weights.Extents(), options.weight_layout.Order(weights.Extents()));
  for (size_t axis = 0; axis < options.window.size(); ++axis) options.window[axis].size = size[axis + 1];
  options.window = Padded(options.window, std::exchange(options.padding, ops::Padding::kExplicit), shape);
  const Value y = ConvolveTransposed(b, x, weights, bias, options, result, ops::Part(shape, 1, rank - 1));
  y.Named("the result").RequireShape(shape);
  node.Give(y, activation);
}

void LowerTransposeConv(Builder& b, const Node& node) {
  const auto p = node.Params<abi::TransposeConvParams>();
  GiveTransposed(b, node, {.window = PlanarWindow(p.sliding), .padding = Translate(p.sliding.padding)},
                 p.activation);
}

void LowerConv3dTranspose(Builder& b, const Node& node) {
  const auto p = node.Params<abi::Conv3DParams>();
  GiveTransposed(b, node, VolumeOptions(p, {.output_axis = -2, .input_axis = -1}), p.activation);
}

void LowerTransposeBias(Builder& b, const Node& node) {
  abi::Sliding sliding = {abi::Padding::kValid};
  Require(node.CustomOptions().size() >= sizeof sliding, "its options are cut short");
  std::memcpy(&sliding, node.CustomOptions().data(), sizeof sliding);
  const auto [x, weights, bias, result] = OperandsOf(b, node);
  node.Give(ConvolveTransposed(
      b, x, weights, bias, {.window = PlanarWindow(sliding), .padding = Translate(sliding.padding)}, result));
}

void LowerFullyConnected(Builder& b, const Node& node) {
  const auto p = node.Params<abi::FullyConnectedParams>();
  Require(p.weights_format == 0, "its weights are shuffled");
  const auto [x, weights, bias, result] = OperandsOf(b, node);
  Value y = FullyConnected(b, x, weights, 0, bias, result);
  if (p.keep_num_dims && x.Rank() > 0)
    y = Reshape(b, y, ops::With(x.Extents(), x.Rank() - 1, y.Extents()[1]));
  node.Give(y, p.activation);
}

void LowerBatchMatMul(Builder& b, const Node& node) {
  const auto p = node.Params<abi::BatchMatMulParams>();
  const Operands operands = OperandsOf(b, node);
  node.Give(MatMul(b, operands.x, operands.weights, {.transpose_a = p.adj_x, .transpose_b = p.adj_y},
                   operands.result));
}

}  // namespace

Rules ProductRules() {
  return {
      {"BATCH_MATMUL", LowerBatchMatMul},
      {"CONV_2D", LowerConv2d},
      {"CONV_3D", LowerConv3d},
      {"CONV_3D_TRANSPOSE", LowerConv3dTranspose},
      {"DEPTHWISE_CONV_2D", LowerDepthwiseConv2d},
      {"FULLY_CONNECTED", LowerFullyConnected},
      {"TRANSPOSE_CONV", LowerTransposeConv},
      {"custom Convolution2DTransposeBias", LowerTransposeBias},
  };
}

}  // namespace clfuse::litert
