#include "ops/movement.hpp"

#include <algorithm>
#include <cmath>

#include "hosts/onnxruntime/rules.hpp"
#include "ops/block.hpp"
#include "ops/conversion.hpp"
#include "ops/join.hpp"
#include "ops/slice.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ort {
namespace {

// The axes that a list names, in its order, or else the first `count`.
Axes ListedAxes(const Ints& listed, size_t count, const Value& x) {
  Require(listed.empty() || listed.size() == count, "there are {} axes for {} amounts", listed.size(), count);
  Axes axes;
  for (size_t i = 0; i < count; ++i) {
    axes.push_back(ops::ResolveAxis(listed.empty() ? static_cast<int64_t>(i) : listed[i], x.Extents()));
    Require(std::ranges::count(axes, axes.back()) == 1, "axis {} is named twice", axes.back());
  }
  return axes;
}

Value ReshapeRule(const Node& n) {
  const Value x = n.Narrow(0);
  Shape shape = n.AttributeOrInput("shape", 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 0 || n.Flag("allowzero")) continue;
    x.RequireShape(axis < x.Rank(), fmt::format("one with an axis {} to copy", axis));
    shape[axis] = x.Extents()[axis];
  }
  return Reshape(n.b, x, shape);
}

Value Flatten(const Node& n) {
  const Value x = n.Narrow(0);
  const int64_t axis = n.Int("axis", 1);
  const size_t cut = axis == std::ssize(x.Extents()) ? x.Rank() : ops::ResolveAxis(axis, x.Extents());
  return Reshape(n.b, x,
                 {ir::ElementCount(ops::Part(x.Extents(), 0, cut)),
                  ir::ElementCount(ops::Part(x.Extents(), cut, x.Rank()))});
}

Value SqueezeRule(const Node& n) {
  const Value x = n.Narrow(0);
  const Ints axes = n.AttributeOrInput("axes", 1);
  if (!axes.empty()) return Squeeze(n.b, x, ops::ResolveAxes(axes, x.Extents()));
  Shape shape = x.Extents();
  std::erase(shape, 1);
  return Reshape(n.b, x, shape);
}

Value TransposeRule(const Node& n) {
  const Value x = n.Narrow(0);
  const Ints listed = n.List("perm");
  const Axes axes = ops::AxisRange(0, x.Rank());
  return Transpose(n.b, x,
                   listed.empty() ? Axes(axes.rbegin(), axes.rend()) : Axes(listed.begin(), listed.end()));
}

Value Expand(const Node& n) {
  const Value x = n.Narrow(0);
  return BroadcastTo(n.b, x, ops::BroadcastShape(x.Extents(), n.KnownInts(1)));
}

Results SplitRule(const Node& n) {
  const Value x = n.Narrow(0);
  const int64_t axis = n.Int("axis", 0);
  Ints sizes = n.AttributeOrInput("split", 1);
  if (sizes.empty()) {
    const int64_t extent = x.Extents()[ops::ResolveAxis(axis, x.Extents())];
    const auto parts = static_cast<int64_t>(n.OutputCount());
    Require(n.Version() >= 18 || extent % parts == 0, "{} parts do not divide {} elements", parts, extent);
    sizes.assign(n.OutputCount(), CeilDiv(extent, parts));
    sizes.back() = extent - sizes[0] * (parts - 1);
  }
  Require(sizes.size() == n.OutputCount(), "there are {} sizes for {} outputs", sizes.size(),
          n.OutputCount());
  return Split(n.b, x, axis, sizes);
}

Value SliceRule(const Node& n) {
  const Value x = n.Narrow(0);
  const Ints starts = n.AttributeOrInput("starts", 1);
  const Ints ends = n.AttributeOrInput("ends", 2);
  const Ints steps = n.Has(4) ? n.KnownInts(4) : Ints(starts.size(), 1);
  Require(ends.size() == starts.size() && steps.size() == starts.size(),
          "there are {} starts, {} ends and {} steps", starts.size(), ends.size(), steps.size());
  const Axes axes = ListedAxes(n.AttributeOrInput("axes", 3), starts.size(), x);
  std::vector<ops::SliceRange> ranges(x.Rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    // ONNX Runtime takes these two for an open end in either direction.
    const bool open = ends[i] == INT32_MAX || ends[i] == INT64_MAX;
    ranges[axes[i]] = {starts[i], open ? std::nullopt : std::optional(ends[i]), steps[i]};
  }
  return Slice(n.b, x, ranges, ops::SliceClamping::kBackwardInside);
}

Value PadRule(const Node& n) {
  using enum ops::PadMode;
  const auto mode = n.Choice<ops::PadMode>(
      "mode", {{"constant", kConstant}, {"reflect", kReflect}, {"edge", kEdge}, {"wrap", kWrap}});
  const Value x = n.Input(0);
  const Ints pads = n.AttributeOrInput("pads", 1);
  const Ints listed = n.AttributeOrInput("axes", 3);
  const Axes axes = ListedAxes(listed, listed.empty() ? x.Rank() : listed.size(), x);
  Require(pads.size() == 2 * axes.size(), "there are {} pads for {} axes", pads.size(), axes.size());
  std::vector<ops::Margin> margins(x.Rank());
  for (size_t i = 0; i < axes.size(); ++i) margins[axes[i]] = {pads[i], pads[axes.size() + i]};
  std::optional<Value> fill = n.Version() < 11 ? n.b.Scalar(n.Float("value", 0)) : n.Optional(2);
  if (fill && fill->Count() == 0) fill.reset();
  return Pad(n.b, x, margins, mode, fill);
}

Value CenterCropPad(const Node& n) {
  const Value x = n.Input(0);
  const Ints extents = n.KnownInts(1);
  const Axes axes = ListedAxes(n.List("axes"), extents.size(), x);
  std::vector<ops::Margin> margins(x.Rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t growth = std::max<int64_t>(extents[i], -1) - x.Extents()[axes[i]];
    margins[axes[i]] = {growth / 2, growth - growth / 2};
  }
  return Pad(n.b, x, margins);
}

auto BlockRule(decltype(ops::DepthToSpace)* rearrange) {
  return [rearrange](const Node& n) {
    using enum ops::BlockOrder;
    const auto order = n.Choice<ops::BlockOrder>("mode", {{"DCR", kPositionMajor}, {"CRD", kChannelMajor}});
    return rearrange(n.b, n.Narrow(0), n.Required<int64_t>("blocksize"), ops::Layout::kChannelsFirst, order);
  };
}

Value ShapeRule(const Node& n) {
  const Shape shape = n.Narrow(0).Extents();
  const int64_t rank = std::ssize(shape);
  const auto position = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = position(n.Int("start", 0));
  return Integers(n.b, ops::Part(shape, start, std::max(start, position(n.Int("end", rank)))), Element::kS64);
}

Value ConstantOfShape(const Node& n) {
  const std::optional<TensorSpec> value = n.Find<TensorSpec>("value");
  if (!value) return Fill(n.b, n.KnownInts(0), 0, n.Result());
  const Value element = n.b.Constant(*value->shape, ElementOf(*value), value->data);
  return BroadcastTo(n.b, Reshape(n.b, element, {}), n.KnownInts(0));
}

Value Range(const Node& n) {
  const auto number = [&](size_t input) -> long double {
    n.Narrow(input).RequireCount(1);
    if (Type(n.Result()).IsFloat()) return n.KnownFloats(input)[0];
    return static_cast<long double>(n.KnownInt(input));
  };
  // The span of floats is rounded to one, as ONNX Runtime's is.
  const long double span =
      Type(n.Result()).IsFloat() ? static_cast<float>(number(1) - number(0)) : number(1) - number(0);
  const double count = std::max(std::ceil(static_cast<double>(span / number(2))), 0.0);
  Require(number(2) != 0 && count <= ir::kMaxElements, "the range has the step {} and {} elements", number(2),
          count);
  return Sequence(n.b, n.Input(0), n.Input(2), static_cast<int64_t>(count), n.Result());
}

}  // namespace

Rules MovementRules() {
  return {
      {"CenterCropPad", CenterCropPad, {1}},
      {"Concat", [](const Node& n) { return Concatenate(n.b, n.Inputs(), n.Int("axis", 1), n.Result()); }},
      {"ConstantOfShape", ConstantOfShape, {0}},
      {"DepthToSpace", BlockRule(ops::DepthToSpace)},
      {"Expand", Expand, {1}},
      {"Flatten", Flatten},
      {"Identity", [](const Node& n) { return n.Narrow(0); }},
      {"Pad", PadRule, {1, 3}},
      {"Range", Range, {0, 1, 2}},
      {"Reshape", ReshapeRule, {1}},
      {.type = "Shape", .lower = ShapeRule, .reads_only_shapes = true},
      {.type = "Size",
       .lower = [](const Node& n) { return n.b.Table({}, Ints{n.Narrow(0).Count()}); },
       .reads_only_shapes = true},
      {"Slice", SliceRule, {1, 2, 3, 4}},
      {"SpaceToDepth", BlockRule(ops::SpaceToDepth)},
      {"Split", SplitRule, {1}},
      {"Squeeze", SqueezeRule, {1}},
      {"Tile", [](const Node& n) { return Tile(n.b, n.Narrow(0), n.KnownInts(1)); }, {1}},
      {"Transpose", TransposeRule},
      {"Unsqueeze",
       [](const Node& n) { return Unsqueeze(n.b, n.Narrow(0), n.AttributeOrInput("axes", 1)); },
       {1}},
  };
}

}  // namespace clfuse::ort
