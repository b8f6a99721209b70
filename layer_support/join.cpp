// Layers that join tensors or take one apart: Concat, Stack and Splitter.

#include <algorithm>

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

// Input `index`, stored as the output is.
Tensor PartOfOutput(const Layer& layer, size_t index) {
  const Operand x = layer.Input(index);
  const Encoding output = layer.OutputEncoding();
  if (x.encoding.Matches(output)) return x.stored;
  Require(!output.ScaleAxis(), "{} is quantized per axis", output.Name());
  return layer.Graph().AddMap(x.Extents(), output.Storage(),
                              [&](const Index& at) { return x.Transcode(at, output, at); });
}

bool BoxesOverlap(const Shape& origin_a, const Shape& size_a, const Shape& origin_b, const Shape& size_b) {
  for (size_t axis = 0; axis < origin_a.size(); ++axis) {
    if (origin_a[axis] + size_a[axis] <= origin_b[axis] || origin_b[axis] + size_b[axis] <= origin_a[axis])
      return false;
  }
  return true;
}

void LowerConcat(Layer& layer) {
  const auto& views = layer.Descriptor<armnn::OriginsDescriptor>();
  const size_t rank = views.GetNumDimensions();
  Require(views.GetNumViews() == layer.InputCount() && layer.InputCount() > 0,
          "there are {} views for {} inputs", views.GetNumViews(), layer.InputCount());
  std::vector<ir::Concat::Part> parts;
  std::vector<Shape> sizes;
  Shape shape(rank);
  int64_t covered = 0;
  for (uint32_t view = 0; view < views.GetNumViews(); ++view) {
    layer.Input(view).RequireRank(rank);
    const Tensor part = PartOfOutput(layer, view);
    const Shape origin(views.GetViewOrigin(view), views.GetViewOrigin(view) + rank);
    for (size_t other = 0; other < view; ++other) {
      Require(!BoxesOverlap(origin, part.shape, parts[other].origin, sizes[other]),
              "input {} at {} overlaps input {}", view, Describe(origin), other);
    }
    for (size_t axis = 0; axis < rank; ++axis)
      shape[axis] = std::max(shape[axis], origin[axis] + part.shape[axis]);
    covered += ir::ElementCount(part.shape);
    parts.push_back({part.id, origin});
    sizes.push_back(part.shape);
  }
  Require(covered == ir::ElementCount(shape), "the inputs cover only {} elements of {}", covered,
          Describe(shape));
  layer.SetOutput(layer.Graph().AddConcat(shape, std::move(parts)));
}

void LowerStack(Layer& layer) {
  const size_t axis = layer.Descriptor<armnn::StackDescriptor>().m_Axis;
  const Shape size = layer.Input().Extents();
  Require(axis <= size.size(), "inputs of the shape {} cannot be stacked along axis {}", Describe(size),
          axis);
  Shape slab = size;
  slab.insert(slab.begin() + static_cast<ptrdiff_t>(axis), 1);
  std::vector<ir::Concat::Part> parts;
  for (size_t index = 0; index < layer.InputCount(); ++index) {
    layer.Input(index).RequireShape(size);
    const Tensor part = Reshaped(layer.Graph(), PartOfOutput(layer, index), slab);
    parts.push_back({part.id, With(Shape(slab.size()), axis, std::ssize(parts))});
  }
  const Shape shape = With(slab, axis, std::ssize(parts));
  layer.SetOutput(layer.Graph().AddConcat(shape, std::move(parts)));
}

void LowerSplitter(Layer& layer) {
  const auto& views = layer.Descriptor<armnn::ViewsDescriptor>();
  const Operand x = layer.Input();
  x.RequireRank(views.GetNumDimensions());
  for (uint32_t view = 0; view < views.GetNumViews(); ++view) {
    const Shape origin(views.GetViewOrigin(view), views.GetViewOrigin(view) + x.Rank());
    const Shape size(views.GetViewSizes(view), views.GetViewSizes(view) + x.Rank());
    for (size_t axis = 0; axis < x.Rank(); ++axis) {
      x.RequireShape(origin[axis] + size[axis] <= x.Extents()[axis],
                     fmt::format("one that holds {} from {} on", Describe(size), Describe(origin)));
    }
    const auto shifted = [&](Index at) {
      for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] + origin[axis];
      return at;
    };
    layer.Move(x, size, shifted, view);
  }
}

}  // namespace

Rules JoinRules() {
  return {
      {armnn::LayerType::Concat, LowerConcat},
      {armnn::LayerType::Splitter, LowerSplitter},
      {armnn::LayerType::Stack, LowerStack},
  };
}

}  // namespace clfuse::lowering
