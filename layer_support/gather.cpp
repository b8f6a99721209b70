// Layers in which one tensor's data says where to read another: Gather, GatherNd and ReverseV2.

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

Tensor IntegerInput(const Layer& layer, std::string name) {
  const Operand integers = layer.Input(1, std::move(name));
  integers.encoding.RequireType(integers.encoding.IsInteger(), "Signed32 or Signed64");
  return integers.stored;
}

// A negative index counts from the end, and one that is out of range takes the nearest element.
Expr PositionFromData(const Expr& index, int64_t extent) {
  const Expr bounded = ToInt(Clamp(index, -extent, extent - 1));
  return Select(bounded < 0, bounded + extent, bounded);
}

void LowerGather(Layer& layer) {
  const Operand x = layer.Input();
  const Tensor indices = IntegerInput(layer, "the index tensor");
  const size_t axis = ResolveAxis(layer.Descriptor<armnn::GatherDescriptor>().m_Axis, x.Extents());
  const size_t rest = axis + indices.shape.size();
  const Shape shape =
      Joined(Joined(Part(x.Extents(), 0, axis), indices.shape), Part(x.Extents(), axis + 1, x.Rank()));
  layer.Move(x, shape, [&](const Index& at) {
    const Expr position = PositionFromData(indices(Part(at, axis, rest)), x.Extents()[axis]);
    return Joined(Joined(Part(at, 0, axis), {position}), Part(at, rest, at.size()));
  });
}

void LowerGatherNd(Layer& layer) {
  const Operand x = layer.Input();
  const Tensor indices = IntegerInput(layer, "the index tensor");
  const size_t outer = indices.shape.size() - 1;
  const auto indexed = static_cast<size_t>(indices.shape.back());
  x.RequireShape(indexed <= x.Rank(), fmt::format("one with the {} axes that each index names", indexed));
  const Shape shape = Joined(Part(indices.shape, 0, outer), Part(x.Extents(), indexed, x.Rank()));
  layer.Move(x, shape, [&](const Index& at) {
    Index source;
    for (size_t axis = 0; axis < indexed; ++axis) {
      source.push_back(PositionFromData(indices(Joined(Part(at, 0, outer), {axis})), x.Extents()[axis]));
    }
    return Joined(source, Part(at, outer, at.size()));
  });
}

void LowerReverse(Layer& layer) {
  const Operand x = layer.Input();
  const Tensor axes = IntegerInput(layer, "the axis tensor");
  const int64_t rank = std::ssize(x.Extents());
  const Tensor reversed = layer.Graph().AddReduction(
      ir::Reducer::kMax, {rank}, axes.shape, [&](const Index& at, const Index& tap) {
        return ToInt(Equal(axes(tap), at[0]) || Equal(axes(tap), at[0] - rank));
      });
  layer.Move(x, x.Extents(), [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) {
      at[axis] = Select(reversed({axis}) > 0, x.Extents()[axis] - 1 - at[axis], at[axis]);
    }
    return at;
  });
}

}  // namespace

Rules GatherRules() {
  return {
      {armnn::LayerType::Gather, LowerGather},
      {armnn::LayerType::GatherNd, LowerGatherNd},
      {armnn::LayerType::ReverseV2, LowerReverse},
  };
}

}  // namespace clfuse::lowering
