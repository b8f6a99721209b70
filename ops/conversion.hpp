#pragma once

#include "ops/builder.hpp"

// Operators that change a tensor's type, and those that make a tensor from nothing.
namespace clfuse::ops {

// A scale for each position along `axis` of `shape`. Scales that are not positive, or do not fit, are refused
// where the type is used.
Type QuantizedType(Builder& builder, Element element, const Shape& shape, size_t axis,
                   std::vector<float> scales, int32_t zero_point,
                   Rounding rounding = Rounding::kHalfAwayFromZero, std::string_view name = "a tensor");

// Quantization whose parameters are tensors, which may be computed at run time. Each has one element, or one
// for each position along `axis`, or with a `block` one for each `block` positions along it.
struct QuantizationTensors {
  Value scale;
  std::optional<Value> zero_point{};
  int64_t axis = 1;
  int64_t block = 0;
  Rounding rounding = Rounding::kHalfToEven;
};
// Parameters that are known and the same for all elements become plain numbers, which kernels are fastest
// with.
Type QuantizedType(Builder& builder, Element element, const Shape& shape, const QuantizationTensors& tensors);

// The same numbers in another type: quantizes, dequantizes or requantizes.
Value ConvertTo(Builder& builder, const Value& x, const Type& result);
// A float as it is, anything else as float32.
Value Dequantized(Builder& builder, const Value& x);

struct DynamicallyQuantized {
  Value stored;
  Value scale;
  Value zero_point;
};
// To uint8, with the scale and zero point that just hold the range of `x` and 0.
DynamicallyQuantized QuantizeDynamically(Builder& builder, const Value& x);

// What happens to a number on its way into an integer type.
struct CastOptions {
  Rounding rounding = Rounding::kTowardZero;
  // Otherwise it wraps around. Floats always saturate at the limits of int32 or int64.
  bool saturate = false;
};
// Converts the stored numbers: quantization plays no part.
Value Cast(Builder& builder, const Value& x, Element result, const CastOptions& options = {});

// `number` everywhere. To repeat a tensor's element, see BroadcastTo.
Value Fill(Builder& builder, const Shape& shape, float number, const Type& result);
// start, start + step, ...: `count` elements from two scalars.
Value Sequence(Builder& builder, const Value& start, const Value& step, int64_t count, const Type& result);
// A constant vector, such as a shape.
Value Integers(Builder& builder, const std::vector<int64_t>& numbers, Element result);

// Rounds to the nearest of `steps` + 1 evenly spaced numbers, which reach from about `low` to about `high`
// and include zero.
Value FakeQuantize(Builder& builder, const Value& x, float low, float high, int64_t steps);
// How many of the ascending `boundaries` are at most the element, as int32.
Value Bucketize(Builder& builder, const Value& x, std::vector<float> boundaries);

}  // namespace clfuse::ops
