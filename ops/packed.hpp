#pragma once

#include "ops/builder.hpp"

// Weights as language models store them: several to a byte, with a scale for each block.
namespace clfuse::ops {

// Reads uint8 `bytes` as rows of unsigned numbers of 2, 4 or 8 bits, the first in the low bits, and gives
// `shape`, whose last axis is the start of a row. A constant of four or eight bits is not copied.
Value UnpackBits(Builder& builder, const Value& bytes, int64_t bits, const Shape& shape);

struct BlockQuantization {
  // Both have the rank of the numbers, and one element for each `block` positions along `axis`.
  Value scales;
  // Integers or floats.
  std::optional<Value> zero_points{};
  // Applies where there are none.
  int32_t zero_point = 0;
  int64_t axis = -1;
  int64_t block = 0;
};

// The integers `stored` with that meaning. Whoever reads the result decodes it, so it stays narrow.
Value QuantizedByBlock(const Value& stored, const BlockQuantization& blocks);

}  // namespace clfuse::ops
