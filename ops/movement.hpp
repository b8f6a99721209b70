#pragma once

#include "ops/builder.hpp"

// Operators that rearrange one tensor along its axes.
namespace clfuse::ops {

// One extent may be -1, for whatever is left.
Value Reshape(Builder& builder, const Value& x, Shape shape);
// Drops `axes`, which have extent 1.
Value Squeeze(Builder& builder, const Value& x, const Axes& axes);
// `axes` are the positions of the new axes in the result. Negative ones count from its end.
Value Unsqueeze(Builder& builder, const Value& x, const std::vector<int64_t>& axes);

// Axis i of the result is axis `order[i]` of `x`. It keeps quantization along an axis.
Value Transpose(Builder& builder, const Value& x, const Axes& order);

Value BroadcastTo(Builder& builder, const Value& x, const Shape& shape);
Value Tile(Builder& builder, const Value& x, const std::vector<int64_t>& multiples);
Value Reverse(Builder& builder, const Value& x, const Axes& axes);
// Reads `axis` as [groups, rest] and transposes that.
Value ShuffleChannels(Builder& builder, const Value& x, int64_t axis, int64_t groups);

// What to add before and after an axis. Negative amounts remove elements.
struct Margin {
  int64_t before = 0;
  int64_t after = 0;
};

enum class PadMode : uint8_t {
  kConstant,
  kReflect,    // c b | a b c
  kSymmetric,  // b a | a b c
  kEdge,       // a a | a b c
  kWrap,       // b c | a b c
};

// `fill` is a scalar, or the real number 0 if absent.
Value Pad(Builder& builder, const Value& x, const std::vector<Margin>& margins,
          PadMode mode = PadMode::kConstant, const std::optional<Value>& fill = {});

// Spreads the elements `dilations` apart along each axis, with the scalar `fill` between them.
Value Dilate(Builder& builder, const Value& x, const std::vector<int64_t>& dilations, const Value& fill);

// `matrices` with the vectors in the last axis of `diagonals` on their main diagonals.
Value SetDiagonal(Builder& builder, const Value& matrices, const Value& diagonals);

}  // namespace clfuse::ops
