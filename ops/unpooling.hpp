#pragma once

#include "ops/pooling.hpp"

// Operators that take windows apart again, on channels-first images.
namespace clfuse::ops {

// Where in `x` the first maximum of each window lies, as an int32 position among all its elements. With
// `column_major`, the spatial axes are counted in reverse order.
Value MaxPoolPositions(Builder& builder, const Value& x, const PoolOptions& options, bool column_major);

// Zeros of `shape`, with each element of `x` at its position. Positions outside are ignored.
Value MaxUnpool(Builder& builder, const Value& x, const Value& positions, const Shape& shape);

// Sums `columns`, [batch, channels * taps, windows], into the image with the spatial `extents` that has those
// windows.
Value FoldColumns(Builder& builder, const Value& columns, const Shape& extents, const Window& window,
                  const Type& result);

}  // namespace clfuse::ops
