// A quantized operand is its integers with a meaning, so products of two of them multiply as integers.

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/conversion.hpp"
#include "ops/elementwise.hpp"
#include "ops/join.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"
#include "ops/normalization.hpp"
#include "ops/reduction.hpp"

namespace clfuse::ort {
namespace {

// The axes along which the parameters of a matrix product's operands may vary.
constexpr int64_t kRows = -2;
constexpr int64_t kColumns = -1;

// Input `stored` with the scale and zero point that two other inputs have, if they are there.
Value Operand(const Node& n, size_t stored, size_t scale, size_t zero_point, int64_t axis = 0,
              int64_t block = 0) {
  const Value x = n.Input(stored);
  const ops::QuantizationTensors tensors = {n.Has(scale) ? n.Input(scale) : n.b.Scalar(1),
                                            n.Optional(zero_point), axis, block};
  return x.As(QuantizedType(n.b, x.type.element, x.Extents(), tensors));
}

// The same where the scale and the zero point follow it.
Value Operand(const Node& n, size_t stored, int64_t axis = 0) {
  return Operand(n, stored, stored + 1, stored + 2, axis);
}

// `x` as the output, with the scale at that input and the zero point at the next.
Value Quantized(const Node& n, const Value& x, size_t scale, int64_t axis = 0, int64_t block = 0) {
  const Type type =
      QuantizedType(n.b, n.Result(), x.Extents(), {n.Input(scale), n.Optional(scale + 1), axis, block});
  return ConvertTo(n.b, x, type).Unquantized();
}

Value QuantizeLinear(const Node& n) {
  return Quantized(n, n.Narrow(0), 1, n.Int("axis", 1), n.Int("block_size", 0));
}

Value DequantizeLinear(const Node& n) {
  return Operand(n, 0, 1, 2, n.Int("axis", 1), n.Int("block_size", 0));
}

Results DynamicQuantizeLinear(const Node& n) {
  const auto [stored, scale, zero_point] = QuantizeDynamically(n.b, n.Input(0));
  return {stored, scale, zero_point};
}

Value ConvInteger(const Node& n) {
  const Value x = Operand(n, 0, kAbsent, 2);
  return Convolve(n.b, x, Operand(n, 1, kAbsent, 3), {}, ConvolutionOptionsOf(n, x), n.Result());
}

Value MatMulInteger(const Node& n) {
  return MatMul(n.b, Operand(n, 0, kAbsent, 2, kRows), Operand(n, 1, kAbsent, 3, kColumns), {}, n.Result());
}

// An int32 bias counts steps of the sum, whose scale is the product of those at inputs 1 and 4.
std::optional<Value> BiasOfSum(const Node& n, size_t input) {
  if (!n.Has(input)) return std::nullopt;
  const Value scale = Binary(n.b, ops::BinaryOp::kMul, n.Input(1), n.Input(4), Element::kF32);
  return Binary(n.b, ops::BinaryOp::kMul, n.Input(input), scale, Element::kF32);
}

Value QLinearConv(const Node& n) {
  const Value x = Operand(n, 0);
  return Quantized(
      n, Convolve(n.b, x, Operand(n, 3), BiasOfSum(n, 8), ConvolutionOptionsOf(n, x), Element::kF32), 6);
}

Value QLinearMatMul(const Node& n) {
  return Quantized(n, MatMul(n.b, Operand(n, 0, kRows), Operand(n, 3, kColumns), {}, Element::kF32), 6,
                   kRows);
}

Value QGemm(const Node& n) {
  const float alpha = n.Float("alpha", 1);
  const ops::MatMulOptions options = {n.Flag("transA"), n.Flag("transB"), BiasOfSum(n, 6), alpha, alpha};
  const Value product = MatMul(n.b, Operand(n, 0), Operand(n, 3, options.transpose_b ? kRows : kColumns),
                               options, Element::kF32);
  return n.Has(7) ? Quantized(n, product, 7) : product;
}

Value MatMulIntegerToFloat(const Node& n) {
  return MatMul(n.b, Operand(n, 0, 2, 4, kRows), Operand(n, 1, 3, 5, kColumns), {.bias = n.Optional(6)},
                n.Result());
}

Value DynamicQuantizeMatMul(const Node& n) {
  const auto [stored, scale, zero_point] = QuantizeDynamically(n.b, n.Input(0));
  const Value x = stored.As(QuantizedType(n.b, Element::kU8, stored.Extents(), {scale, zero_point}));
  return MatMul(n.b, x, Operand(n, 1, kColumns), {.bias = n.Optional(4)}, n.Result());
}

auto QLinearBinaryRule(ops::BinaryOp op) {
  return [op](const Node& n) {
    return Quantized(n, Binary(n.b, op, Operand(n, 0), Operand(n, 3), Element::kF32), 6);
  };
}

auto QLinearActivationRule(std::string_view name) {
  return [name](const Node& n) {
    const auto parameter = [&](std::string_view attribute) { return n.Find<float>(attribute); };
    return Quantized(n, Activate(n.b, NamedActivation(name, parameter), Operand(n, 0), Element::kF32), 3);
  };
}

Value QLinearAveragePool(const Node& n) {
  return Quantized(n, Pool(n.b, ops::PoolOp::kAverage, Operand(n, 0), PoolOptionsOf(n), Element::kF32), 3);
}

Value QLinearGlobalAveragePool(const Node& n) {
  const Value x = Operand(n, 0);
  const Axes axes = ops::ImageAxes(LayoutOf(n), x.Rank()).Spatial();
  return Quantized(n, Reduce(n.b, ops::ReduceOp::kMean, x, axes, ops::ReducedAxes::kKeep, Element::kF32), 3);
}

// The attribute names the opset of the Softmax that it stands for.
Value QLinearSoftmax(const Node& n) {
  const Value x = Operand(n, 0);
  const size_t axis = ops::ResolveAxis(n.Int("axis", -1), x.Extents());
  const Axes axes = ops::AxisRange(axis, n.Required<int64_t>("opset") < 13 ? x.Rank() : axis + 1);
  return Quantized(n, Softmax(n.b, x, axes, {}, Element::kF32), 3);
}

Value QLinearConcat(const Node& n) {
  std::vector<Value> parts;
  for (size_t input = 2; input < n.InputCount(); input += 3)
    parts.push_back(Quantized(n, Operand(n, input), 0));
  return Concatenate(n.b, parts, n.Required<int64_t>("axis"), n.Result());
}

}  // namespace

Rules QuantizationRules() {
  return {
      {"ConvInteger", ConvInteger},
      {"DequantizeLinear", DequantizeLinear},
      {"DynamicQuantizeLinear", DynamicQuantizeLinear},
      {"MatMulInteger", MatMulInteger},
      {"QLinearConv", QLinearConv},
      {"QLinearMatMul", QLinearMatMul},
      {"QuantizeLinear", QuantizeLinear},
      {"com.microsoft.DequantizeLinear", DequantizeLinear},
      {"com.microsoft.DynamicQuantizeMatMul", DynamicQuantizeMatMul},
      {"com.microsoft.MatMulIntegerToFloat", MatMulIntegerToFloat},
      {"com.microsoft.QGemm", QGemm},
      {"com.microsoft.QLinearAdd", QLinearBinaryRule(ops::BinaryOp::kAdd)},
      {"com.microsoft.QLinearAveragePool", QLinearAveragePool},
      {"com.microsoft.QLinearConcat", QLinearConcat},
      {"com.microsoft.QLinearGlobalAveragePool", QLinearGlobalAveragePool},
      {"com.microsoft.QLinearLeakyRelu", QLinearActivationRule("LeakyRelu")},
      {"com.microsoft.QLinearMul", QLinearBinaryRule(ops::BinaryOp::kMul)},
      {"com.microsoft.QLinearSigmoid", QLinearActivationRule("Sigmoid")},
      {"com.microsoft.QLinearSoftmax", QLinearSoftmax},
      {"com.microsoft.QuantizeLinear", QuantizeLinear},
  };
}

}  // namespace clfuse::ort
