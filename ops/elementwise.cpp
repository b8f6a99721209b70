#include "ops/elementwise.hpp"

#include <limits>

#include "compiler/ir/power.hpp"
#include "ops/trigonometry.hpp"

namespace clfuse::ops {
namespace {

bool IsFloat(const Expr& value) { return value->type == ir::ValueType::kFloat; }

void RequireBool(const Value& x) { x.RequireType(x.type.IsBool(), "bool"); }
void RequireInteger(const Value& x) { x.RequireType(x.type.IsPlainInteger(), "an integer"); }
void RequireNumber(const Value& x) { x.RequireType(!x.type.IsBool(), "a number"); }

Expr ApplyUnary(UnaryOp op, const Expr& x) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  switch (op) {
    case UnaryOp::kAbs:
      return Abs(x);
    case UnaryOp::kNeg:
      return -x;
    case UnaryOp::kSign:
      return Select(x > 0, 1, Select(x < 0, -1, x));
    case UnaryOp::kSquare:
      return x * x;
    case UnaryOp::kFloor:
      return IsFloat(x) ? Floor(x) : x;
    case UnaryOp::kCeil:
      return IsFloat(x) ? Ceil(x) : x;
    case UnaryOp::kRoundToEven:
      return IsFloat(x) ? RoundToEven(x) : x;
    case UnaryOp::kReciprocal:
      return 1.0F / x;
    case UnaryOp::kSqrt:
      return Sqrt(x);
    case UnaryOp::kRsqrt:
      return 1.0F / Sqrt(x);
    case UnaryOp::kExp:
      return Exp(x);
    case UnaryOp::kLog:
      return Log(x);
    case UnaryOp::kSin:
      return Sin(x);
    case UnaryOp::kCos:
      return Cos(x);
    case UnaryOp::kTan:
      return Sin(x) / Cos(x);
    case UnaryOp::kAsin:
      return Asin(x);
    case UnaryOp::kAcos:
      return Acos(x);
    case UnaryOp::kAtan:
      return Atan(x);
    case UnaryOp::kSinh:
      return Sinh(x);
    case UnaryOp::kCosh:
      return Cosh(x);
    case UnaryOp::kAsinh:
      return Asinh(x);
    case UnaryOp::kAcosh:
      return Acosh(x);
    case UnaryOp::kAtanh:
      return Atanh(x);
    case UnaryOp::kErf:
      return Erf(x);
    case UnaryOp::kIsNan:
      return !Equal(x, x);
    case UnaryOp::kIsInfinite:
      return Equal(Abs(x), kInfinity);
    case UnaryOp::kIsPositiveInfinity:
      return Equal(x, kInfinity);
    case UnaryOp::kIsNegativeInfinity:
      return Equal(x, -kInfinity);
    case UnaryOp::kNot:
      return !x;
    case UnaryOp::kBitNot:
      break;
  }
  return -1 - x;
}

// Exact, by repeated squaring, where a float power would run out of digits.
Expr IntegerPower(const Expr& base, const Expr& exponent) {
  constexpr int kBits = 6;  // Beyond 63, only the powers of -1, 0 and 1 fit any integer.
  const auto low_bit = [](const Expr& value) { return !Equal(BitAnd(value, 1), 0); };
  const Expr small = Select(exponent < 0 || exponent > 63, Select(low_bit(exponent), 63, 62), exponent);
  Expr power = 1;
  Expr square = base;
  for (int bit = 0; bit < kBits; ++bit) {
    power = power * Select(low_bit(ShiftRight(small, bit)), square, 1);
    square = square * square;
  }
  return Select(exponent < 0 && (base < -1 || base > 1), 0, power);
}

Expr Remainder(const Expr& a, const Expr& b) {
  return IsFloat(a) || IsFloat(b) ? Fmod(a, b) : Select(Equal(b, 0), 0, a - a / b * b);
}

// Whether the quotient is negative and not whole, so that rounding it down and towards zero differ.
Expr RoundsUp(const Expr& remainder, const Expr& divisor) {
  return (remainder < 0 && divisor > 0) || (remainder > 0 && divisor < 0);
}

// `bits` is the width of the first input.
Expr ApplyBinary(BinaryOp op, const Expr& a, const Expr& b, int bits) {
  const bool floats = IsFloat(a) || IsFloat(b);
  switch (op) {
    case BinaryOp::kAdd:
      return a + b;
    case BinaryOp::kSub:
      return a - b;
    case BinaryOp::kMul:
      return a * b;
    case BinaryOp::kDiv:
      return a / b;
    case BinaryOp::kFloorDiv:
      return floats ? Floor(a / b) : a / b - RoundsUp(Remainder(a, b), b);
    case BinaryOp::kMod:
      return Remainder(a, b);
    case BinaryOp::kFloorMod:
      return Select(RoundsUp(Remainder(a, b), b), Remainder(a, b) + b, Remainder(a, b));
    case BinaryOp::kPow:
      return floats ? ir::Pow(ToFloat(a), ToFloat(b)) : IntegerPower(a, b);
    case BinaryOp::kSquaredDifference:
      return (a - b) * (a - b);
    case BinaryOp::kAtan2:
      return Atan2(ToFloat(a), ToFloat(b));
    case BinaryOp::kMin:
      return Min(a, b);
    case BinaryOp::kMax:
      return Max(a, b);
    case BinaryOp::kMinOrNan:
      return floats ? Select(Equal(b, b), Min(a, b), b) : Min(a, b);
    case BinaryOp::kMaxOrNan:
      return floats ? Select(Equal(b, b), Max(a, b), b) : Max(a, b);
    case BinaryOp::kPrelu:
      return Select(a < 0, b * a, a);
    case BinaryOp::kEqual:
      return Equal(a, b);
    case BinaryOp::kNotEqual:
    case BinaryOp::kXor:
      return !Equal(a, b);
    case BinaryOp::kLess:
      return a < b;
    case BinaryOp::kLessEqual:
      return a <= b;
    case BinaryOp::kGreater:
      return a > b;
    case BinaryOp::kGreaterEqual:
      return a >= b;
    case BinaryOp::kAnd:
      return a && b;
    case BinaryOp::kOr:
      return a || b;
    case BinaryOp::kBitAnd:
      return BitAnd(a, b);
    case BinaryOp::kBitOr:
      return BitOr(a, b);
    case BinaryOp::kBitXor:
      return BitXor(a, b);
    case BinaryOp::kShiftLeft:
      return Select(b < bits, ShiftLeft(a, Clamp(b, 0, bits - 1)), 0);
    case BinaryOp::kShiftRight:
      break;
  }
  return Select(b < bits, ShiftRight(a, Clamp(b, 0, bits - 1)), Select(a < 0, -1, 0));
}

void RequireOperand(BinaryOp op, const Value& x) {
  if (op >= BinaryOp::kBitAnd) {
    RequireInteger(x);
  } else if (op >= BinaryOp::kAnd) {
    RequireBool(x);
  } else if (op < BinaryOp::kEqual) {
    RequireNumber(x);
  }
}

}  // namespace

Value Unary(Builder& builder, UnaryOp op, const Value& x, const Type& result) {
  op == UnaryOp::kNot ? RequireBool(x) : RequireNumber(x);
  if (op == UnaryOp::kBitNot) RequireInteger(x);
  return builder.Compute(x.Extents(), result, [&](const Index& at) { return ApplyUnary(op, x.Exactly(at)); });
}

Value Binary(Builder& builder, BinaryOp op, const Value& a, const Value& b, const Type& result) {
  RequireOperand(op, a);
  RequireOperand(op, b);
  const bool integers = a.type.IsPlainInteger() && b.type.IsPlainInteger();
  const std::optional<float> exponent =
      op == BinaryOp::kPow && !integers ? builder.KnownScalar(b) : std::nullopt;
  return builder.Compute(BroadcastShape(a.Extents(), b.Extents()), result, [&](const Index& at) {
    return ApplyBinary(op, a.Exactly(BroadcastIndex(at, a.Extents())),
                       exponent ? Expr(*exponent) : b.Exactly(BroadcastIndex(at, b.Extents())),
                       BitsOf(a.type.element));
  });
}

Value Where(Builder& builder, const Value& condition, const Value& then, const Value& otherwise,
            const Type& result) {
  RequireBool(condition);
  const Shape shape =
      BroadcastShape(condition.Extents(), BroadcastShape(then.Extents(), otherwise.Extents()));
  return builder.Store(shape, result, [&](const Index& at) {
    const auto element = [&](const Value& x) {
      // A plain zero lets the compiler see a guard for NaN in attention.
      if (result.IsFloat() && x.type.IsFloat() && builder.KnownScalar(x) == 0.0F)
        return builder.Inlined(x)(at);
      return x.Transcode(BroadcastIndex(at, x.Extents()), result, at);
    };
    return Select(LoadBroadcast(condition.stored, at), element(then), element(otherwise));
  });
}

}  // namespace clfuse::ops
