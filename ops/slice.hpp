#pragma once

#include "ops/builder.hpp"

// Operators that take a regular part of a tensor.
namespace clfuse::ops {

// The `size` elements from `origin` on, which lie within `x`.
Value Crop(Builder& builder, const Value& x, const Shape& origin, const Shape& size);

// Consecutive parts along `axis`, whose `sizes` add up to its extent.
std::vector<Value> Split(Builder& builder, const Value& x, int64_t axis, const std::vector<int64_t>& sizes);

// Python's begin:end:step. Negative positions count from the end, and absent ones are open.
struct SliceRange {
  std::optional<int64_t> begin{};
  std::optional<int64_t> end{};
  int64_t step = 1;
};

// What a range takes that begins outside its axis, on the side that it runs towards.
enum class SliceClamping : uint8_t {
  kPython,          // nothing
  kBackwardInside,  // the first element if it runs backwards, else nothing
  kInside,          // the nearest element
};

// One range for each axis.
Value Slice(Builder& builder, const Value& x, const std::vector<SliceRange>& ranges,
            SliceClamping clamping = SliceClamping::kPython);

// TensorFlow's encoding of a Python subscript. Bit i of a mask is about entry i of the lists.
struct Subscript {
  std::vector<int64_t> begins{};
  std::vector<int64_t> ends{};
  std::vector<int64_t> steps{};
  uint32_t open_begins = 0;
  uint32_t open_ends = 0;
  uint32_t ellipsis = 0;
  uint32_t new_axes = 0;
  uint32_t shrunk_axes = 0;
};

Value StridedSlice(Builder& builder, const Value& x, const Subscript& subscript,
                   SliceClamping clamping = SliceClamping::kPython);

// `origin` is a vector of integers with one for each axis. It is moved as far as it takes for the part to lie
// within `x`.
Value DynamicSlice(Builder& builder, const Value& x, const Value& origin, const Shape& size);
// `x` with `part` written there.
Value DynamicUpdateSlice(Builder& builder, const Value& x, const Value& part, const Value& origin);

}  // namespace clfuse::ops
