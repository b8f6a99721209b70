#pragma once

#include "ops/builder.hpp"

namespace clfuse::ops {

struct Activation {
  enum class Function : uint8_t {
    kIdentity,
    kRelu,
    kClip,             // from alpha to beta
    kLeakyRelu,        // alpha * x below 0
    kThresholdedRelu,  // 0 up to alpha
    kLinear,           // alpha * x + beta
    kSigmoid,
    kHardSigmoid,  // alpha * x + beta, from 0 to 1
    kTanh,
    kScaledTanh,  // alpha * tanh(beta * x)
    kSoftplus,
    kSoftsign,
    kElu,    // alpha * (exp(x) - 1) below 0
    kSelu,   // beta * elu(x)
    kCelu,   // alpha * (exp(x / alpha) - 1) below 0
    kSwish,  // x * sigmoid(alpha * x)
    kHardSwish,
    kMish,
    kGelu,
    kTanhGelu,
    kShrink,  // 0 from -alpha to alpha, and nearer to 0 by beta elsewhere
  };

  Expr operator()(const Expr& x) const;

  Function function = Function::kIdentity;
  float alpha = 0;
  float beta = 0;
  // For kRelu and kClip, which otherwise give their lower bound for NaN.
  bool keeps_nan = false;
};

Value Activate(Builder& builder, const Activation& activation, const Value& x, const Type& result);

// With bounds that broadcast to `x`. Integers stay exact, and NaN stays. If the bounds cross, `high` wins.
Value Clip(Builder& builder, const Value& x, const std::optional<Value>& low,
           const std::optional<Value>& high, const Type& result);

}  // namespace clfuse::ops
