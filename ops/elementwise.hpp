#pragma once

#include "ops/builder.hpp"

// Operators that work element by element. Their inputs broadcast, and plain integers stay exact wherever the
// operation is one on integers.
namespace clfuse::ops {

enum class UnaryOp : uint8_t {
  // On any number
  kAbs,
  kNeg,
  kSign,
  kSquare,
  kFloor,
  kCeil,
  kRoundToEven,
  // In floats
  kReciprocal,
  kSqrt,
  kRsqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  // To booleans
  kIsNan,
  kIsInfinite,
  kIsPositiveInfinity,
  kIsNegativeInfinity,
  kNot,
  // On integers
  kBitNot,
};

Value Unary(Builder& builder, UnaryOp op, const Value& x, const Type& result);

enum class BinaryOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  // Integers round towards zero. An integer divided by zero gives zero, here and below.
  kDiv,
  kFloorDiv,
  // The remainder with the sign of the dividend, and with that of the divisor.
  kMod,
  kFloorMod,
  kPow,
  kSquaredDifference,
  kAtan2,
  // As std::min and std::max: a NaN in the first input stays, one in the second is dropped.
  kMin,
  kMax,
  // NaN if either input is.
  kMinOrNan,
  kMaxOrNan,
  // The first input, times the second where it is negative.
  kPrelu,
  // To booleans
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  // On booleans
  kAnd,
  kOr,
  kXor,
  // On integers. A shift by the element's width or more leaves only the sign.
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
};

Value Binary(Builder& builder, BinaryOp op, const Value& a, const Value& b, const Type& result);

Value Where(Builder& builder, const Value& condition, const Value& then, const Value& otherwise,
            const Type& result);

}  // namespace clfuse::ops
