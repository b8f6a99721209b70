#include "ops/elementwise.hpp"

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/bitcast.hpp"
#include "ops/conversion.hpp"

namespace clfuse::ort {
namespace {

using ops::BinaryOp;
using ops::UnaryOp;

auto UnaryRule(UnaryOp op) {
  return [op](const Node& n) { return Unary(n.b, op, n.Input(0), n.Result()); };
}

// Folds any number of inputs from the left.
Value Combine(const Node& n, BinaryOp op) {
  if (n.Flag("broadcast")) Fail<Refusal>("it broadcasts as opsets before 7 did");
  Value result = n.Input(0);
  for (size_t input = 1; input < n.InputCount(); ++input)
    result = Binary(n.b, op, result, n.Input(input), n.Result());
  return result;
}

auto BinaryRule(BinaryOp op) {
  return [op](const Node& n) { return Combine(n, op); };
}

Rule ActivationRule(std::string_view type) {
  return {type, [type](const Node& n) {
            const auto parameter = [&](std::string_view name) { return n.Find<float>(name); };
            return Activate(n.b, NamedActivation(type, parameter), n.Input(0), n.Result());
          }};
}

Value Mean(const Node& n) {
  const Value count = n.b.Scalar(static_cast<float>(n.InputCount()));
  return Binary(n.b, BinaryOp::kDiv, Combine(n, BinaryOp::kAdd), count, n.Result());
}

Value Mod(const Node& n) { return Combine(n, n.Flag("fmod") ? BinaryOp::kMod : BinaryOp::kFloorMod); }

Value BitShift(const Node& n) {
  return Combine(
      n, n.Choice<BinaryOp>("direction", {{"LEFT", BinaryOp::kShiftLeft}, {"RIGHT", BinaryOp::kShiftRight}}));
}

Value IsInf(const Node& n) {
  const bool negative = n.Flag("detect_negative", true);
  const bool positive = n.Flag("detect_positive", true);
  if (!negative && !positive) return Fill(n.b, n.Narrow(0).Extents(), 0, n.Result());
  const UnaryOp one_sign = negative ? UnaryOp::kIsNegativeInfinity : UnaryOp::kIsPositiveInfinity;
  return Unary(n.b, negative && positive ? UnaryOp::kIsInfinite : one_sign, n.Input(0), n.Result());
}

Value ClipToBounds(const Node& n) {
  const auto bound = [&](std::string_view attribute, size_t input) {
    const std::optional<float> number = n.Find<float>(attribute);
    return number ? n.b.Scalar(*number) : n.Optional(input);
  };
  return Clip(n.b, n.Input(0), bound("min", 1), bound("max", 2), n.Result());
}

// With the bias that com.microsoft's forms may have.
Value Gelu(const Node& n, ops::Activation::Function function) {
  const Value x = n.Has(1) ? Binary(n.b, BinaryOp::kAdd, n.Input(0), n.Input(1), Element::kF32) : n.Input(0);
  return Activate(n.b, {function}, x, n.Result());
}

Value GeluByAttribute(const Node& n) {
  using enum ops::Activation::Function;
  return Gelu(n, n.Choice<ops::Activation::Function>("approximate", {{"none", kGelu}, {"tanh", kTanhGelu}}));
}

Value CastToResult(const Node& n) { return Cast(n.b, n.Input(0), n.Result()); }

Results Dropout(const Node& n) {
  if (n.Has(2) && n.b.KnownScalar(n.Input(2)) != 0.0F) Fail<Refusal>("it may be in training mode");
  return {n.Input(0), Fill(n.b, n.Narrow(0).Extents(), 1, n.Result(1))};
}

}  // namespace

Rules ElementwiseRules() {
  return {
      {"Abs", UnaryRule(UnaryOp::kAbs)},
      {"Acos", UnaryRule(UnaryOp::kAcos)},
      {"Acosh", UnaryRule(UnaryOp::kAcosh)},
      {"Asin", UnaryRule(UnaryOp::kAsin)},
      {"Asinh", UnaryRule(UnaryOp::kAsinh)},
      {"Atan", UnaryRule(UnaryOp::kAtan)},
      {"Atanh", UnaryRule(UnaryOp::kAtanh)},
      {"BitwiseNot", UnaryRule(UnaryOp::kBitNot)},
      {"Ceil", UnaryRule(UnaryOp::kCeil)},
      {"Cos", UnaryRule(UnaryOp::kCos)},
      {"Cosh", UnaryRule(UnaryOp::kCosh)},
      {"Erf", UnaryRule(UnaryOp::kErf)},
      {"Exp", UnaryRule(UnaryOp::kExp)},
      {"Floor", UnaryRule(UnaryOp::kFloor)},
      {"IsInf", IsInf},
      {"IsNaN", UnaryRule(UnaryOp::kIsNan)},
      {"Log", UnaryRule(UnaryOp::kLog)},
      {"Neg", UnaryRule(UnaryOp::kNeg)},
      {"Not", UnaryRule(UnaryOp::kNot)},
      {"Reciprocal", UnaryRule(UnaryOp::kReciprocal)},
      {"Round", UnaryRule(UnaryOp::kRoundToEven)},
      {"Sign", UnaryRule(UnaryOp::kSign)},
      {"Sin", UnaryRule(UnaryOp::kSin)},
      {"Sinh", UnaryRule(UnaryOp::kSinh)},
      {"Sqrt", UnaryRule(UnaryOp::kSqrt)},
      {"Tan", UnaryRule(UnaryOp::kTan)},

      {"Add", BinaryRule(BinaryOp::kAdd)},
      {"And", BinaryRule(BinaryOp::kAnd)},
      {"BitShift", BitShift},
      {"BitwiseAnd", BinaryRule(BinaryOp::kBitAnd)},
      {"BitwiseOr", BinaryRule(BinaryOp::kBitOr)},
      {"BitwiseXor", BinaryRule(BinaryOp::kBitXor)},
      {"Div", BinaryRule(BinaryOp::kDiv)},
      {"Equal", BinaryRule(BinaryOp::kEqual)},
      {"Greater", BinaryRule(BinaryOp::kGreater)},
      {"GreaterOrEqual", BinaryRule(BinaryOp::kGreaterEqual)},
      {"Less", BinaryRule(BinaryOp::kLess)},
      {"LessOrEqual", BinaryRule(BinaryOp::kLessEqual)},
      {"Max", BinaryRule(BinaryOp::kMaxOrNan)},
      {"Mean", Mean},
      {"Min", BinaryRule(BinaryOp::kMinOrNan)},
      {"Mod", Mod},
      {"Mul", BinaryRule(BinaryOp::kMul)},
      {"Or", BinaryRule(BinaryOp::kOr)},
      {"Pow", BinaryRule(BinaryOp::kPow)},
      {"PRelu", BinaryRule(BinaryOp::kPrelu)},
      {"Sub", BinaryRule(BinaryOp::kSub)},
      {"Sum", BinaryRule(BinaryOp::kAdd)},
      {"Xor", BinaryRule(BinaryOp::kXor)},

      ActivationRule("Celu"),
      ActivationRule("Elu"),
      ActivationRule("HardSigmoid"),
      ActivationRule("HardSwish"),
      ActivationRule("LeakyRelu"),
      ActivationRule("Mish"),
      ActivationRule("Relu"),
      ActivationRule("Selu"),
      ActivationRule("Shrink"),
      ActivationRule("Sigmoid"),
      ActivationRule("Softplus"),
      ActivationRule("Softsign"),
      ActivationRule("Swish"),
      ActivationRule("Tanh"),
      ActivationRule("ThresholdedRelu"),
      ActivationRule("com.microsoft.QuickGelu"),
      {"Clip", ClipToBounds},
      {"Gelu", GeluByAttribute},
      {"com.microsoft.BiasGelu", GeluByAttribute},
      {"com.microsoft.Gelu", GeluByAttribute},
      {"com.microsoft.FastGelu", [](const Node& n) { return Gelu(n, ops::Activation::Function::kTanhGelu); }},

      {"BitCast", [](const Node& n) { return Bitcast(n.b, n.Input(0), n.Result()); }},
      {"Cast", CastToResult},
      {"CastLike", CastToResult},
      {"Dropout", Dropout},
      {"Where", [](const Node& n) { return Where(n.b, n.Input(0), n.Input(1), n.Input(2), n.Result()); }},
  };
}

}  // namespace clfuse::ort
