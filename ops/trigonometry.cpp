#include "ops/trigonometry.hpp"

#include <numbers>

namespace clfuse::ops {
namespace {

// From here on, x * x + 1 is x * x.
constexpr float kHugeArgument = 8192;

Expr WithSignOf(const Expr& x, const Expr& magnitude) { return Select(x < 0.0F, -magnitude, magnitude); }

// log(1 + x) for x >= 0. Near 0, where the sum would lose x, it is the series of 2 atanh(x / (2 + x)).
Expr LogOfOnePlus(const Expr& x) {
  const Expr t = x / (2.0F + x);
  const Expr s = t * t;
  const Expr series = 2.0F * t * (1.0F + s * (1.0F / 3 + s * (1.0F / 5 + s * (1.0F / 7 + s * (1.0F / 9)))));
  return Select(x < 0.5F, series, Log(1.0F + x));
}

Expr LogOfTwice(const Expr& x) { return Log(x) + std::numbers::ln2_v<float>; }

}  // namespace

// Halving the angle twice leaves a tangent under 0.2, for which five terms of the series are enough.
Expr Atan(const Expr& x) {
  const Expr steep = Abs(x) > 1.0F;
  Expr t = Select(steep, 1.0F / Abs(x), Abs(x));
  for (int i = 0; i < 2; ++i) t = t / (1.0F + Sqrt(1.0F + t * t));
  const Expr s = t * t;
  const Expr angle = 4.0F * t * (1.0F - s * (1.0F / 3 - s * (1.0F / 5 - s * (1.0F / 7 - s * (1.0F / 9)))));
  return WithSignOf(x, Select(steep, std::numbers::pi_v<float> / 2 - angle, angle));
}

// The signs are taken from the bits, since that of a zero counts.
Expr Atan2(const Expr& y, const Expr& x) {
  const Expr slope = Select(Equal(Abs(y), Abs(x)), Select(Equal(y, 0.0F), 0.0F, 1.0F), Abs(y) / Abs(x));
  const Expr angle = Select(FloatBits(x) < 0, std::numbers::pi_v<float> - Atan(slope), Atan(slope));
  return Select(FloatBits(y) < 0, -angle, angle);
}

Expr Asin(const Expr& x) { return Atan(x / Sqrt((1.0F - x) * (1.0F + x))); }

Expr Acos(const Expr& x) { return 2.0F * Atan(Sqrt((1.0F - x) / (1.0F + x))); }

Expr Sinh(const Expr& x) { return Tanh(x) * Cosh(x); }

// Through the root of the exponential, which would overflow before the result does.
Expr Cosh(const Expr& x) {
  const Expr root = Exp(0.5F * Abs(x));
  return 0.5F * root * root + 0.5F / (root * root);
}

Expr Asinh(const Expr& x) {
  const Expr a = Abs(x);
  return WithSignOf(
      x, Select(a > kHugeArgument, LogOfTwice(a), LogOfOnePlus(a + a * a / (1.0F + Sqrt(1.0F + a * a)))));
}

Expr Acosh(const Expr& x) {
  const Expr t = x - 1.0F;
  return Select(x > kHugeArgument, LogOfTwice(x), LogOfOnePlus(t + Sqrt(t) * Sqrt(t + 2.0F)));
}

Expr Atanh(const Expr& x) {
  const Expr a = Abs(x);
  return WithSignOf(x, Select(a > 1.0F, Log(1.0F - a), 0.5F * LogOfOnePlus(2.0F * a / (1.0F - a))));
}

}  // namespace clfuse::ops
