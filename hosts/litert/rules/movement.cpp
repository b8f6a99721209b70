// Operators that rearrange, cut and join tensors.

#include "ops/movement.hpp"

#include <algorithm>

#include "hosts/litert/node.hpp"
#include "ops/block.hpp"
#include "ops/indexing.hpp"
#include "ops/join.hpp"
#include "ops/slice.hpp"

namespace clfuse::litert {
namespace {

constexpr ops::Layout kNhwc = ops::Layout::kChannelsLast;

std::vector<int64_t> ListedInOptions(const Node& node) {
  const auto p = node.Params<abi::ReshapeParams>();
  Require(static_cast<size_t>(p.num_dimensions) <= std::size(p.shape), "its options are damaged");
  return {p.shape, p.shape + p.num_dimensions};
}

std::vector<ops::Margin> MarginsIn(const Node& node, size_t input) {
  const Value table = node.Input(input);
  table.RequireShape(table.Rank() == 2 && table.Extents()[1] == 2, "pairs");
  const std::vector<int64_t> amounts = node.Integers(input);
  std::vector<ops::Margin> margins;
  for (size_t i = 0; i < amounts.size(); i += 2) margins.push_back({amounts[i], amounts[i + 1]});
  return margins;
}

// Old models have the shape in the options, where {0} stands for a scalar.
void LowerReshape(Builder& b, const Node& node) {
  const bool as_input = node.HasInput(1) && node.InputShape(1).size() == 1;
  Shape shape = as_input ? node.Integers(1) : ListedInOptions(node);
  if (!as_input && shape == Shape{0}) shape.clear();
  node.Give(Reshape(b, node.Input(), shape));
}

void LowerSqueeze(Builder& b, const Node& node) {
  const Value x = node.Input();
  Axes axes = ops::ResolveAxes(ListedInOptions(node), x.Extents());
  if (axes.empty()) {
    axes = ops::AxisRange(0, x.Rank());
    std::erase_if(axes, [&](size_t axis) { return x.Extents()[axis] != 1; });
  }
  node.Give(Squeeze(b, x, axes));
}

void LowerExpandDims(Builder& b, const Node& node) {
  node.Give(Unsqueeze(b, node.Input(), {node.Integer(1)}));
}

void LowerTranspose(Builder& b, const Node& node) {
  Axes order;
  for (const int64_t axis : node.Integers(1)) order.push_back(ops::ResolveAxis(axis, node.InputShape()));
  node.Give(Transpose(b, node.Input(), order));
}

void LowerBroadcastTo(Builder& b, const Node& node) {
  node.Give(BroadcastTo(b, node.Input(), node.Integers(1)));
}

void LowerTile(Builder& b, const Node& node) { node.Give(Tile(b, node.Input(), node.Integers(1))); }

void LowerReverse(Builder& b, const Node& node) {
  node.Give(Reverse(b, node.Input(), ops::ResolveAxes(node.Integers(1), node.InputShape())));
}

void LowerPad(Builder& b, const Node& node) {
  node.Give(Pad(b, node.Input(), MarginsIn(node, 1), ops::PadMode::kConstant, node.OptionalInput(2)));
}

void LowerMirrorPad(Builder& b, const Node& node) {
  const bool reflects = node.Params<abi::MirrorMode>() == abi::MirrorMode::kReflect;
  node.Give(
      Pad(b, node.Input(), MarginsIn(node, 1), reflects ? ops::PadMode::kReflect : ops::PadMode::kSymmetric));
}

void LowerSpaceToDepth(Builder& b, const Node& node) {
  node.Give(SpaceToDepth(b, node.Input(), node.Params<int32_t>(), kNhwc));
}

void LowerDepthToSpace(Builder& b, const Node& node) {
  node.Give(DepthToSpace(b, node.Input(), node.Params<int32_t>(), kNhwc));
}

void LowerSpaceToBatch(Builder& b, const Node& node) {
  node.Give(SpaceToBatch(b, node.Input(), node.Integers(1), MarginsIn(node, 2), kNhwc));
}

void LowerBatchToSpace(Builder& b, const Node& node) {
  node.Give(BatchToSpace(b, node.Input(), node.Integers(1), MarginsIn(node, 2), kNhwc));
}

void LowerConcatenation(Builder& b, const Node& node) {
  const auto p = node.Params<abi::ConcatenationParams>();
  std::vector<Value> parts = node.Inputs();
  for (Value& part : parts) {
    if (part.Rank() == 0) part = Reshape(b, part, {1});
  }
  node.Give(Concatenate(b, parts, p.axis, node.Result()), p.activation);
}

void LowerPack(Builder& b, const Node& node) {
  node.Give(Stack(b, node.Inputs(), node.Params<abi::PackParams>().axis, node.Result()));
}

void LowerUnpack(Builder& b, const Node& node) {
  const Value x = node.Input();
  const size_t axis = ops::ResolveAxis(node.Params<abi::PackParams>().axis, x.Extents());
  std::vector<Value> parts = Split(b, x, static_cast<int64_t>(axis), Shape(node.OutputCount(), 1));
  for (Value& part : parts) part = Squeeze(b, part, {axis});
  node.GiveAll(parts);
}

void LowerSplit(Builder& b, const Node& node) {
  const Value x = node.Input(1);
  const int64_t axis = node.Integer(0);
  const int64_t extent = x.Extents()[ops::ResolveAxis(axis, x.Extents())];
  const int64_t size = extent / std::max<int64_t>(static_cast<int64_t>(node.OutputCount()), 1);
  node.GiveAll(Split(b, x, axis, Shape(node.OutputCount(), size)));
}

// One size may be -1, for what is left.
void LowerSplitV(Builder& b, const Node& node) {
  const Value x = node.Input();
  const int64_t axis = node.Integer(2);
  Shape sizes = node.Integers(1);
  int64_t rest = x.Extents()[ops::ResolveAxis(axis, x.Extents())];
  for (const int64_t size : sizes) rest -= std::clamp<int64_t>(size, 0, ir::kMaxElements);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = rest;
  node.GiveAll(Split(b, x, axis, sizes));
}

void LowerSlice(Builder& b, const Node& node) {
  const Value x = node.Input();
  Shape size = node.Integers(2);
  if (!b.IsKnown(node.Input(1))) return node.Give(DynamicSlice(b, x, node.Input(1), size));
  const Shape origin = node.Integers(1);
  for (size_t axis = 0; axis < std::min({size.size(), origin.size(), x.Rank()}); ++axis) {
    if (size[axis] == -1 && origin[axis] >= 0) size[axis] = x.Extents()[axis] - origin[axis];
  }
  node.Give(Crop(b, x, origin, size));
}

// As in x[:, i], where i is a loop's counter.
void GiveSubscripted(Builder& b, const Node& node, const abi::StridedSliceParams& p) {
  const std::vector<int64_t> steps = node.Integers(3);
  Require(p.ellipsis_mask == 0 && p.new_axis_mask == 0 && steps.size() < 32,
          "its starts are known only when the model runs");
  Value x = node.Input();
  for (int64_t axis = std::ssize(steps); axis-- > 0;) {
    const auto has = [&](uint32_t mask) { return ((mask >> axis) & 1U) != 0; };
    const bool is_index = has(p.shrink_axis_mask) && !has(p.begin_mask);
    const bool is_whole = !has(p.shrink_axis_mask) && has(p.begin_mask & p.end_mask);
    Require(steps[axis] == 1 && (is_index || is_whole),
            "the range of axis {} is known only when the model runs", axis);
    if (is_index) x = Gather(b, x, Reshape(b, Crop(b, node.Input(1), {axis}, {1}), {}), axis);
  }
  node.Give(x);
}

void LowerStridedSlice(Builder& b, const Node& node) {
  const auto p = node.Params<abi::StridedSliceParams>();
  if (!b.IsKnown(node.Input(1))) return GiveSubscripted(b, node, p);
  ops::Subscript subscript = {node.Integers(1), node.Integers(2), node.Integers(3), p.begin_mask,
                              p.end_mask,       p.ellipsis_mask,  p.new_axis_mask,  p.shrink_axis_mask};
  for (size_t i = 0; p.offset && i < std::min(subscript.begins.size(), subscript.ends.size()); ++i) {
    Require(subscript.begins[i] >= 0 && subscript.ends[i] >= 0 && p.begin_mask == 0,
            "its ends are offsets, and some start is open or negative, or some offset is");
    subscript.ends[i] += subscript.begins[i];
  }
  node.Give(StridedSlice(b, node.Input(), subscript));
}

void LowerDilate(Builder& b, const Node& node) {
  node.Give(Dilate(b, node.Input(0).Unquantized(), node.Integers(1), node.Input(2).Unquantized()));
}

}  // namespace

Rules MovementRules() {
  return {
      {"BATCH_TO_SPACE_ND", LowerBatchToSpace},
      {"BROADCAST_TO", LowerBroadcastTo},
      {"CONCATENATION", LowerConcatenation},
      {"DEPTH_TO_SPACE", LowerDepthToSpace},
      {"DILATE", LowerDilate},
      {"EXPAND_DIMS", LowerExpandDims},
      {"MIRROR_PAD", LowerMirrorPad},
      {"PACK", LowerPack},
      {"PAD", LowerPad},
      {"PADV2", LowerPad},
      {"RESHAPE", LowerReshape},
      {"REVERSE_V2", LowerReverse},
      {"SLICE", LowerSlice},
      {"SPACE_TO_BATCH_ND", LowerSpaceToBatch},
      {"SPACE_TO_DEPTH", LowerSpaceToDepth},
      {"SPLIT", LowerSplit},
      {"SPLIT_V", LowerSplitV},
      {"SQUEEZE", LowerSqueeze},
      {"STRIDED_SLICE", LowerStridedSlice},
      {"TILE", LowerTile},
      {"TRANSPOSE", LowerTranspose},
      {"UNPACK", LowerUnpack},
  };
}

}  // namespace clfuse::litert
