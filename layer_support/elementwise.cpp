// Activations, and unary, binary, comparing and logical operations.

#include "ops/elementwise.hpp"

#include "layer_support/layer.hpp"
#include "ops/activation.hpp"

namespace clfuse::lowering {
namespace {

using ops::BinaryOp;
using ops::UnaryOp;

void GiveUnary(Builder& b, Layer& layer, UnaryOp op) {
  layer.Give(Unary(b, op, layer.Input(), layer.OutputType()));
}

void GiveBinary(Builder& b, Layer& layer, BinaryOp op) {
  layer.Give(Binary(b, op, layer.Input(0), layer.Input(1), layer.OutputType()));
}

void LowerActivation(Builder& b, Layer& layer) {
  using enum armnn::ActivationFunction;
  using enum ops::Activation::Function;
  const auto& d = layer.Descriptor<armnn::ActivationDescriptor>();
  if (d.m_Function == Abs || d.m_Function == Sqrt || d.m_Function == Square) {
    GiveUnary(b, layer,
              d.m_Function == Abs    ? UnaryOp::kAbs
              : d.m_Function == Sqrt ? UnaryOp::kSqrt
                                     : UnaryOp::kSquare);
    return;
  }
  const auto activation = Translate<ops::Activation>("activation function", d.m_Function,
                                                     {{Sigmoid, {kSigmoid}},
                                                      {TanH, {kScaledTanh, d.m_A, d.m_B}},
                                                      {Linear, {kLinear, d.m_A, d.m_B}},
                                                      {ReLu, {kRelu}},
                                                      {BoundedReLu, {kClip, d.m_B, d.m_A}},
                                                      {SoftReLu, {kSoftplus}},
                                                      {LeakyReLu, {kLeakyRelu, d.m_A}},
                                                      {Elu, {kElu, d.m_A}},
                                                      {HardSwish, {kHardSwish}}});
  layer.Give(Activate(b, activation, layer.Input(), layer.OutputType()));
}

void LowerUnary(Builder& b, Layer& layer) {
  using enum armnn::UnaryOperation;
  using enum UnaryOp;
  const auto op =
      Translate<UnaryOp>("unary operation", layer.Descriptor<armnn::ElementwiseUnaryDescriptor>().m_Operation,
                         {{Abs, kAbs},
                          {Neg, kNeg},
                          {Exp, kExp},
                          {Sqrt, kSqrt},
                          {Rsqrt, kRsqrt},
                          {Log, kLog},
                          {Sin, kSin},
                          {Ceil, kCeil},
                          {LogicalNot, kNot}});
  GiveUnary(b, layer, op);
}

void LowerFloor(Builder& b, Layer& layer) { GiveUnary(b, layer, UnaryOp::kFloor); }

template <BinaryOp kOp>
void LowerFixedBinary(Builder& b, Layer& layer) {
  GiveBinary(b, layer, kOp);
}

void LowerBinary(Builder& b, Layer& layer) {
  using enum armnn::BinaryOperation;
  using enum BinaryOp;
  const auto op = Translate<BinaryOp>("binary operation",
                                      layer.Descriptor<armnn::ElementwiseBinaryDescriptor>().m_Operation,
                                      {{Add, kAdd},
                                       {Sub, kSub},
                                       {Mul, kMul},
                                       {Div, kDiv},
                                       {Maximum, kMax},
                                       {Minimum, kMin},
                                       {SqDiff, kSquaredDifference},
                                       {Power, kPow}});
  GiveBinary(b, layer, op);
}

void LowerComparison(Builder& b, Layer& layer) {
  using enum armnn::ComparisonOperation;
  using enum BinaryOp;
  const auto op =
      Translate<BinaryOp>("comparison", layer.Descriptor<armnn::ComparisonDescriptor>().m_Operation,
                          {{Equal, kEqual},
                           {NotEqual, kNotEqual},
                           {Greater, kGreater},
                           {GreaterOrEqual, kGreaterEqual},
                           {Less, kLess},
                           {LessOrEqual, kLessEqual}});
  GiveBinary(b, layer, op);
}

void LowerLogicalBinary(Builder& b, Layer& layer) {
  using enum armnn::LogicalBinaryOperation;
  const auto op =
      Translate<BinaryOp>("logical operation", layer.Descriptor<armnn::LogicalBinaryDescriptor>().m_Operation,
                          {{LogicalAnd, BinaryOp::kAnd}, {LogicalOr, BinaryOp::kOr}});
  GiveBinary(b, layer, op);
}

}  // namespace

Rules ElementwiseRules() {
  using armnn::LayerType;
  return {
      {LayerType::Activation, LowerActivation},
      {LayerType::Addition, LowerFixedBinary<BinaryOp::kAdd>},
      {LayerType::Comparison, LowerComparison},
      {LayerType::Division, LowerFixedBinary<BinaryOp::kDiv>},
      {LayerType::ElementwiseBinary, LowerBinary},
      {LayerType::ElementwiseUnary, LowerUnary},
      {LayerType::Floor, LowerFloor},
      {LayerType::LogicalBinary, LowerLogicalBinary},
      {LayerType::Maximum, LowerFixedBinary<BinaryOp::kMax>},
      {LayerType::Minimum, LowerFixedBinary<BinaryOp::kMin>},
      {LayerType::Multiplication, LowerFixedBinary<BinaryOp::kMul>},
      {LayerType::Prelu, LowerFixedBinary<BinaryOp::kPrelu>},
      {LayerType::Subtraction, LowerFixedBinary<BinaryOp::kSub>},
  };
}

}  // namespace clfuse::lowering
