#include "ops/activation.hpp"

#include <numbers>

namespace clfuse::ops {
namespace {

Expr Sigmoid(const Expr& x) { return 1.0F / (1.0F + Exp(-x)); }

// From 20 on the function is x to the last bit, and the exponential would soon overflow.
Expr Softplus(const Expr& x) { return Select(x > 20.0F, x, Log(1.0F + Exp(x))); }

Expr Elu(const Expr& x, float alpha) { return Select(x >= 0.0F, x, alpha * (Exp(x) - 1.0F)); }

}  // namespace

Expr Activation::operator()(const Expr& x) const {
  constexpr float kSqrtHalf = std::numbers::sqrt2_v<float> / 2;
  constexpr float kSqrtTwoOverPi = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  switch (function) {
    case Function::kIdentity:
      break;
    case Function::kRelu:
      return keeps_nan ? Max(x, 0.0F) : Max(0.0F, x);
    case Function::kClip:
      return keeps_nan ? Clamp(x, alpha, beta) : Min(beta, Max(alpha, x));
    case Function::kLeakyRelu:
      return Select(x > 0.0F, x, x * alpha);
    case Function::kThresholdedRelu:
      return Select(x > alpha, x, 0.0F);
    case Function::kLinear:
      return alpha * x + beta;
    case Function::kSigmoid:
      return Sigmoid(x);
    case Function::kHardSigmoid:
      return Clamp(alpha * x + beta, 0.0F, 1.0F);
    case Function::kTanh:
      return Tanh(x);
    case Function::kScaledTanh:
      return alpha * Tanh(beta * x);
    case Function::kSoftplus:
      return Softplus(x);
    case Function::kSoftsign:
      return x / (1.0F + Abs(x));
    case Function::kElu:
      return Elu(x, alpha);
    case Function::kSelu:
      return beta * Elu(x, alpha);
    case Function::kCelu:
      return Select(x >= 0.0F, x, alpha * (Exp(x / alpha) - 1.0F));
    case Function::kSwish:
      return x * Sigmoid(alpha * x);
    case Function::kHardSwish:
      return x * Clamp(x + 3.0F, 0.0F, 6.0F) / 6.0F;
    case Function::kMish:
      return x * Tanh(Softplus(x));
    case Function::kGelu:
      return 0.5F * x * (1.0F + Erf(x * kSqrtHalf));
    case Function::kTanhGelu:
      return 0.5F * x * (1.0F + Tanh(kSqrtTwoOverPi * (x + 0.044715F * x * x * x)));
    case Function::kShrink:
      return Select(x < -alpha, x + beta, Select(x > alpha, x - beta, 0.0F));
  }
  return x;
}

Value Activate(Builder& builder, const Activation& activation, const Value& x, const Type& result) {
  const bool bounded = activation.function == Activation::Function::kClip;
  const bool clamps = bounded || activation.function == Activation::Function::kRelu;
  const bool in_order = x.type.HasFixedQuantization() || x.type.IsPlainInteger();
  if (!clamps || !in_order || !x.type.Matches(result))
    return builder.Compute(x.Extents(), result, [&](const Index& at) { return activation(x(at)); });

  // Clamping the stored value gives the same result, exactly and without a division.
  const Type bounds =
      result.IsQuantized() ? result : QuantizedType(result.element, 1, 0, Rounding::kTowardZero);
  return builder.Store(x.Extents(), result, [&](const Index& at) {
    const Expr raised = Max(x.stored(at), bounds.EncodeConstant(bounded ? activation.alpha : 0.0F));
    return bounded ? Min(raised, bounds.EncodeConstant(activation.beta)) : raised;
  });
}

Value Clip(Builder& builder, const Value& x, const std::optional<Value>& low,
           const std::optional<Value>& high, const Type& result) {
  const auto bound = [&](const Value& value, const Index& at) {
    value.RequireBroadcastTo(x.Extents());
    return value.type.IsPlainInteger() ? LoadBroadcast(value.stored, at) : builder.Inlined(value)(at);
  };
  return builder.Compute(x.Extents(), result, [&](const Index& at) {
    const Expr raised = low ? Max(x.Exactly(at), bound(*low, at)) : x.Exactly(at);
    return high ? Min(raised, bound(*high, at)) : raised;
  });
}

}  // namespace clfuse::ops
