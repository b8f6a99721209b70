#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "compiler/ir/graph.hpp"

// Shapes, indices and plain tensors: what operators share that knows nothing of quantization.
namespace clfuse::ops {

using ir::Expr;
using ir::Index;
using ir::Shape;
using ir::Tensor;
using Axes = std::vector<size_t>;
// A function over the elements of a tensor.
using Body = ir::Graph::MapBody;

// As in "[1, 8, 8, 3]".
std::string Describe(const Shape& shape);
// Counts a negative axis from the end. Throws Unsupported if the shape has no such axis.
size_t ResolveAxis(int64_t axis, const Shape& shape);
// The same for a set of axes. The result is ascending and has each axis once.
Axes ResolveAxes(const std::vector<int64_t>& axes, const Shape& shape);
// first, first + 1, ..., last - 1
Axes AxisRange(size_t first, size_t last);
// Throws Unsupported unless `order` is a permutation.
Axes InverseOrder(const Axes& order);

// The shape to which both stretch when aligned at their last axes. Throws Unsupported if there is none.
Shape BroadcastShape(const Shape& a, const Shape& b);
// The element of `shape` that is stretched to `at`.
Index BroadcastIndex(const Index& at, const Shape& shape);
inline Expr LoadBroadcast(const Tensor& tensor, const Index& at) {
  return tensor(BroadcastIndex(at, tensor.shape));
}
// Whether `at` lies in `shape`.
Expr Inside(const Index& at, const Shape& shape);

template <typename T>
std::vector<T> With(std::vector<T> values, size_t axis, const std::type_identity_t<T>& value) {
  values.at(axis) = value;
  return values;
}

template <typename T>
std::vector<T> Inserted(std::vector<T> values, size_t axis, const std::type_identity_t<T>& value) {
  values.insert(values.begin() + static_cast<ptrdiff_t>(axis), value);
  return values;
}

// `axes` is ascending.
template <typename T>
std::vector<T> Without(std::vector<T> values, const Axes& axes) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
    values.erase(values.begin() + static_cast<ptrdiff_t>(*axis));
  return values;
}

template <typename T>
std::vector<T> Joined(std::vector<T> front, const std::vector<T>& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// The elements [first, last).
template <typename T>
std::vector<T> Part(const std::vector<T>& values, size_t first, size_t last) {
  return {values.begin() + static_cast<ptrdiff_t>(first), values.begin() + static_cast<ptrdiff_t>(last)};
}

// Element i is `values[order[i]]`.
template <typename T>
std::vector<T> Reordered(const std::vector<T>& values, const Axes& order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const size_t axis : order) result.push_back(values.at(axis));
  return result;
}

// Where an image keeps its channels: NHWC or NCHW, with any number of spatial axes.
enum class Layout : uint8_t { kChannelsLast, kChannelsFirst };

// The axes of an image. Operators think in channels-last order: batch, space, channels.
class ImageAxes {
 public:
  ImageAxes(Layout layout, size_t rank);

  // The stored axes in channels-last order.
  const Axes& Order() const { return order_; }
  size_t Channel() const { return order_.back(); }
  Axes Spatial() const { return Part(order_, 1, order_.size() - 1); }

  template <typename T>
  std::vector<T> ToChannelsLast(const std::vector<T>& stored) const {
    return Reordered(stored, order_);
  }
  template <typename T>
  std::vector<T> ToStored(const std::vector<T>& channels_last) const {
    return Reordered(channels_last, InverseOrder(order_));
  }

 private:
  Axes order_;
};

// The same elements in another shape.
Tensor Reshaped(ir::Graph& graph, const Tensor& tensor, const Shape& shape);

// Reduces `value`, a function over `shape`, along `axes`, which stay with extent 1.
Tensor ReduceOver(ir::Graph& graph, ir::Reducer reducer, const Shape& shape, const Axes& axes,
                  const Body& value);

// The first position along `axis` at which `value` is `best`, its reduction along that axis; or the axis'
// extent.
Tensor FirstPosition(ir::Graph& graph, const Tensor& best, const Shape& shape, size_t axis,
                     const Body& value);

}  // namespace clfuse::ops
