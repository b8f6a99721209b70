#include "compiler/ir/power.hpp"

#include <cmath>
#include <limits>

namespace clfuse::ir {
namespace {

// A float holds x to the n / 2^k only if x is a power of two, or if the odd part of its 2^k-th root is at
// least 3. Then 24 bits of mantissa keep both n and 2^k below 16.
constexpr int kMostRoots = 3;
constexpr int kFactorBits = 4;

Expr IsWhole(const Expr& value) { return Equal(Floor(value), value); }

// `candidate` where it is as near to `estimate` as the driver's pow must be to the truth.
Expr Prefer(const Expr& candidate, const Expr& applies, const Expr& estimate) {
  return Select(applies && Abs(candidate - estimate) < Abs(estimate) * 0x1p-18F, candidate, estimate);
}

Expr WithPowersOfTwo(const Expr& base, const Expr& exponent) {
  const Expr estimate = ApproximatePow(base, exponent);
  const Expr bits = FloatBits(Abs(base));
  const Expr logarithm = ToFloat(ShiftRight(bits, 23) - 127) * exponent;
  const Expr magnitude = FloatFromBits(ShiftLeft(ToInt(Clamp(logarithm, -126.0F, 127.0F)) + 127, 23));
  return Prefer(Select(estimate < 0.0F, -magnitude, magnitude),
                Equal(BitAnd(bits, 0x7fffff), 0) && IsWhole(logarithm), estimate);
}

Expr Repeated(const Expr& factor, int count) {
  if (count <= 1) return count == 0 ? 1.0F : factor;
  const Expr half = Repeated(factor * factor, count / 2);
  return count % 2 == 0 ? half : half * factor;
}

Expr PowOfLiteral(const Expr& base, float exponent) {
  for (int roots = 0; roots <= kMostRoots; ++roots) {
    const float factors = std::ldexp(std::abs(exponent), roots);
    if (factors != std::floor(factors) || factors >= 1 << kFactorBits) continue;
    // Unlike sqrt, a fractional power drops the sign of zero and of infinity.
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    Expr root = roots == 0 ? base : Select(Equal(base, -kInfinity) || Equal(base, 0.0F), Abs(base), base);
    for (int i = 0; i < roots; ++i) root = Sqrt(root);
    const Expr power = Repeated(root, static_cast<int>(factors));
    return exponent < 0 ? 1.0F / power : power;
  }
  return WithPowersOfTwo(base, exponent);
}

}  // namespace

Expr Pow(const Expr& base, const Expr& exponent) {
  const Expr x = ToFloat(base);
  const Expr y = ToFloat(exponent);
  if (y->op == Op::kLiteral) return PowOfLiteral(x, FloatValue(*y));

  Expr factor = x;
  Expr factors = Abs(y);
  for (int i = 0; i < kMostRoots; ++i) {
    factor = Select(IsWhole(factors), factor, Sqrt(factor));
    factors = Select(IsWhole(factors), factors, factors * 2.0F);
  }
  Expr power = 1.0F;
  for (int bit = 0; bit < kFactorBits; ++bit) {
    power = Select(BitAnd(ToInt(factors), 1 << bit), power * factor, power);
    factor = factor * factor;
  }
  return Prefer(power, y >= 0.0F && IsWhole(factors) && factors < 1 << kFactorBits, WithPowersOfTwo(x, y));
}

}  // namespace clfuse::ir
