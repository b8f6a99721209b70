#include "ops/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "support/error.hpp"

namespace clfuse::ops {

std::string Describe(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

size_t ResolveAxis(int64_t axis, const Shape& shape) {
  const int64_t rank = std::ssize(shape);
  Require(-rank <= axis && axis < rank, "the shape {} has no axis {}", Describe(shape), axis);
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

Axes ResolveAxes(const std::vector<int64_t>& axes, const Shape& shape) {
  Axes resolved;
  for (const int64_t axis : axes) resolved.push_back(ResolveAxis(axis, shape));
  std::sort(resolved.begin(), resolved.end());
  resolved.erase(std::unique(resolved.begin(), resolved.end()), resolved.end());
  return resolved;
}

Axes AxisRange(size_t first, size_t last) {
  Axes axes(last - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Axes InverseOrder(const Axes& order) {
  Axes inverse(order.size(), order.size());
  for (size_t position = 0; position < order.size(); ++position) {
    Require(order[position] < order.size() && inverse[order[position]] == order.size(),
            "the order {} is no permutation", Describe({order.begin(), order.end()}));
    inverse[order[position]] = position;
  }
  return inverse;
}

Shape BroadcastShape(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  Shape shape = Joined(Shape(rank - a.size(), 1), a);
  const Shape other = Joined(Shape(rank - b.size(), 1), b);
  for (size_t axis = 0; axis < rank; ++axis) {
    Require(shape[axis] == other[axis] || shape[axis] == 1 || other[axis] == 1,
            "the inputs have the shapes {} and {}, which do not broadcast", Describe(a), Describe(b));
    if (shape[axis] == 1) shape[axis] = other[axis];
  }
  return shape;
}

Index BroadcastIndex(const Index& at, const Shape& shape) {
  Index index = Part(at, at.size() - shape.size(), at.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) index[axis] = 0;
  }
  return index;
}

Expr Inside(const Index& at, const Shape& shape) {
  Expr inside = ir::BoolLiteral(true);
  for (size_t axis = 0; axis < shape.size(); ++axis) inside = inside && ir::Within(at[axis], shape[axis]);
  return inside;
}

ImageAxes::ImageAxes(Layout layout, size_t rank) : order_(AxisRange(0, rank)) {
  Require(rank >= 2, "the input has the rank {}, too low for a batch and channels", rank);
  if (layout == Layout::kChannelsFirst) std::rotate(order_.begin() + 1, order_.begin() + 2, order_.end());
}

Tensor Reshaped(ir::Graph& graph, const Tensor& tensor, const Shape& shape) {
  if (tensor.shape == shape) return tensor;
  return graph.AddMap(shape, tensor.type, [&](const Index& at) {
    return tensor(ir::Unflatten(ir::Flatten(at, shape), tensor.shape));
  });
}

Tensor ReduceOver(ir::Graph& graph, ir::Reducer reducer, const Shape& shape, const Axes& axes,
                  const Body& value) {
  Shape kept = shape;
  for (const size_t axis : axes) kept[axis] = 1;
  return graph.AddReduction(reducer, kept, Reordered(shape, axes), [&](Index at, const Index& tap) {
    for (size_t i = 0; i < axes.size(); ++i) at[axes[i]] = tap[i];
    return value(at);
  });
}

Tensor FirstPosition(ir::Graph& graph, const Tensor& best, const Shape& shape, size_t axis,
                     const Body& value) {
  return ReduceOver(graph, ir::Reducer::kMin, shape, {axis}, [&](const Index& at) {
    return ir::Select(ir::Equal(value(at), LoadBroadcast(best, at)), at[axis], shape[axis]);
  });
}

}  // namespace clfuse::ops
