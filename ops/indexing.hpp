#pragma once

#include "ops/builder.hpp"

// Operators in which one tensor's data says where to read or write another. A negative index counts from the
// end. Reading at an index that is out of range takes the nearest element, and writing there does nothing.
namespace clfuse::ops {

// The first `batch_axes` axes are shared by `x` and `indices`.
Value Gather(Builder& builder, const Value& x, const Value& indices, int64_t axis, size_t batch_axes = 0);
// The last axis of `indices` holds positions along the first axes of `x` that follow the batch axes.
Value GatherNd(Builder& builder, const Value& x, const Value& indices, size_t batch_axes = 0);
// The result has the shape of `indices`, each of which replaces its own position along `axis`.
Value GatherElements(Builder& builder, const Value& x, const Value& indices, int64_t axis);
// Along the axes that a tensor lists.
Value ReverseListedAxes(Builder& builder, const Value& x, const Value& axes);

// A boolean scalar: whether any index is out of range. With several `extents`, each is that of one position
// along the last axis of `indices`.
Value AnyOutOfRange(Builder& builder, const Value& indices, const Shape& extents);

struct ScatterOptions {
  // Combines an update with the element that is there. Without one, the last update wins.
  std::optional<ir::Reducer> reducer{};
  // Promises that no two updates hit the same element, so that all run in parallel.
  bool unique_indices = false;
};

// The inverses of the gathers: `x` with `updates` written where those would read.
Value ScatterNd(Builder& builder, const Value& x, const Value& indices, const Value& updates,
                const ScatterOptions& options = {});
Value ScatterElements(Builder& builder, const Value& x, const Value& indices, const Value& updates,
                      int64_t axis, const ScatterOptions& options = {});

// How StableHLO arranges slices of `x`, each of which starts where a vector of indices says.
struct SliceAxes {
  // The axes of the slices' tensor that run within a slice. Its others are those of the indices.
  Axes window;
  // The axes of `x` along which a slice has one element, and no axis.
  Axes collapsed;
  // The axis of `x` for each index of a vector.
  Axes indexed;
  // The axis of the indices that holds the vectors, or their rank if each index is one.
  size_t index_vector = 0;
};

// A slice has `sizes`, and is moved as far as it takes to lie within `x`.
Value GatherSlices(Builder& builder, const Value& x, const Value& indices, const SliceAxes& axes,
                   const Shape& sizes);
// Updates outside `x` are dropped. A negative index does not count from the end.
Value ScatterSlices(Builder& builder, const Value& x, const Value& indices, const Value& updates,
                    const SliceAxes& axes, const ScatterOptions& options);

// Combines the slices of `x` that have the same id into one of `count` rows. `ids` has the first axes of `x`,
// and those out of range are left out. An empty row is the reducer's identity, with finite limits for floats.
Value ReduceSegments(Builder& builder, ir::Reducer reducer, const Value& x, const Value& ids, int64_t count);

}  // namespace clfuse::ops
