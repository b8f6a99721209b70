#include "layer_support/tensors.hpp"

#include <algorithm>
#include <armnn/TypesUtils.hpp>
#include <numeric>

#include "support/error.hpp"

namespace clfuse::lowering {

Shape ShapeOf(const armnn::TensorInfo& info, std::string_view name) {
  const armnn::TensorShape& given = info.GetShape();
  if (given.GetDimensionality() == armnn::Dimensionality::Scalar) return {1};
  Require(given.GetDimensionality() == armnn::Dimensionality::Specified && given.GetNumDimensions() > 0 &&
              given.AreAllDimensionsSpecified(),
          "{} has no fully specified shape", name);
  Shape shape;
  for (unsigned axis = 0; axis < given.GetNumDimensions(); ++axis) shape.push_back(given[axis]);
  const int64_t count = ir::ElementCount(shape);
  Require(count > 0 && count <= ir::kMaxElements, "{} has the shape {}, not 1 to {} elements", name,
          Describe(shape), ir::kMaxElements);
  // Arm NN counts a tensor's bytes in 32 bits.
  const int64_t bytes = count * armnn::GetDataTypeSize(info.GetDataType());
  Require(bytes <= UINT32_MAX, "{} has {} bytes; the limit is {}", name, bytes, UINT32_MAX);
  return shape;
}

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

Shape BroadcastShape(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  Shape shape = Joined(Shape(rank - a.size(), 1), a);
  const Shape other = Joined(Shape(rank - b.size(), 1), b);
  for (size_t axis = 0; axis < rank; ++axis) {
    Require(shape[axis] == other[axis] || shape[axis] == 1 || other[axis] == 1,
            "the inputs have the shapes {} and {}, which do not broadcast", Describe(a), Describe(b));
    shape[axis] = std::max(shape[axis], other[axis]);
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

Axes InverseOrder(const Axes& order) {
  Axes inverse(order.size());
  for (size_t position = 0; position < order.size(); ++position) inverse.at(order[position]) = position;
  return inverse;
}

Layout::Layout(armnn::DataLayout layout, size_t rank) : order_(rank) {
  using enum armnn::DataLayout;
  const bool channels_first = layout == NCHW || layout == NCDHW;
  Require(channels_first || layout == NHWC || layout == NDHWC, "the data layout {} is unknown",
          static_cast<int>(layout));
  Require(rank >= 2, "the input has {} axis, too few for a data layout", rank);
  std::iota(order_.begin(), order_.end(), 0);
  if (channels_first) std::rotate(order_.begin() + 1, order_.begin() + 2, order_.end());
}

Tensor Reshaped(ir::Graph& graph, const Tensor& tensor, const Shape& shape) {
  if (tensor.shape == shape) return tensor;
  return graph.AddMap(shape, tensor.type, [&](const Index& at) {
    return tensor(ir::Unflatten(ir::Flatten(at, shape), tensor.shape));
  });
}

Tensor ReduceOver(ir::Graph& graph, ir::Reducer reducer, const Shape& shape, const Axes& axes,
                  const ir::Graph::MapBody& value) {
  Shape kept = shape;
  for (const size_t axis : axes) kept[axis] = 1;
  return graph.AddReduction(reducer, kept, Reordered(shape, axes), [&](Index at, const Index& tap) {
    for (size_t i = 0; i < axes.size(); ++i) at[axes[i]] = tap[i];
    return value(at);
  });
}

Tensor FirstPosition(ir::Graph& graph, const Tensor& best, const Shape& shape, size_t axis,
                     const ir::Graph::MapBody& value) {
  return ReduceOver(graph, ir::Reducer::kMin, shape, {axis}, [&](const Index& at) {
    return ir::Select(ir::Equal(value(at), LoadBroadcast(best, at)), at[axis], shape[axis]);
  });
}

}  // namespace clfuse::lowering
