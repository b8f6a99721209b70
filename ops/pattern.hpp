#pragma once

#include "ops/builder.hpp"

// Operators that choose each element by comparing its position with something.
namespace clfuse::ops {

enum class Triangle : uint8_t { kUpper, kLower };

// Keeps that triangle of each matrix, with the diagonal that lies `offset`, an integer, above the main one.
Value KeepTriangle(Builder& builder, const Value& x, Triangle triangle, const Value& offset);

// Ones on the diagonal that lies `offset` above the main one.
Value Eye(Builder& builder, int64_t rows, int64_t columns, int64_t offset, const Type& result);

struct OneHotOptions {
  int64_t depth = 0;
  // The position of the new axis in the result.
  int64_t axis = -1;
  // Whether a negative index counts from the end. Otherwise it selects nothing, as one past the end does.
  bool negative_indices = false;
};

// `on` where the position along the new axis is the index, and `off` elsewhere. Both have one element.
Value OneHot(Builder& builder, const Value& indices, const Value& on, const Value& off,
             const OneHotOptions& options, const Type& result);

// 1 for the first of the largest elements along `axis`, and 0 for the others.
Value Hardmax(Builder& builder, const Value& x, int64_t axis, const Type& result);

// Reverses the first `lengths[i]` steps of batch i. A length is clamped to the steps that there are.
Value ReverseSequences(Builder& builder, const Value& x, const Value& lengths, int64_t batch_axis,
                       int64_t time_axis);

// `x` with `update` in place of as many positions along `axis`, from `starts[i]` on in batch i, the first
// axis. Positions past the end wrap around if `circular`, and are dropped otherwise.
Value WriteSequences(Builder& builder, const Value& x, const Value& update,
                     const std::optional<Value>& starts, int64_t axis, bool circular);

}  // namespace clfuse::ops
