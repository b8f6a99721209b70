#include "ops/movement.hpp"

#include <algorithm>

namespace clfuse::ops {
namespace {

// The element that position `i`, which may lie outside the axis, repeats.
Expr PaddingSource(const Expr& i, int64_t extent, PadMode mode) {
  if (mode == PadMode::kEdge || extent == 1) return Clamp(i, 0, extent - 1);
  if (mode == PadMode::kWrap) return FloorMod(i, extent);
  const int edge = mode == PadMode::kSymmetric ? 1 : 0;
  const int64_t mirror = 2 * extent - 2 + edge;
  if (i->range.min > -extent - edge && i->range.max <= mirror)
    return Select(i < 0, 0 - edge - i, Select(i < extent, i, mirror - i));
  const Expr phase = FloorMod(i, mirror + edge);
  return Select(phase < extent, phase, mirror - phase);
}

// `fill` as `type` stores it.
Expr StoredFill(Builder& builder, const std::optional<Value>& fill, const Type& type) {
  if (!fill) return type.EncodeConstant(0.0F);
  fill->RequireCount(1);
  // A float does not hold every wide integer.
  const bool wide = fill->type.StoresIntegers() && BitsOf(fill->type.element) > 16;
  const std::optional<float> number = wide ? std::nullopt : builder.KnownScalar(*fill);
  return number ? type.EncodeConstant(*number) : fill->Transcode(Index(fill->Rank()), type, {});
}

}  // namespace

Value Reshape(Builder& builder, const Value& x, Shape shape) {
  const std::string wanted = "one as large as " + Describe(shape);
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  x.RequireShape(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }), wanted);
  if (open != shape.end()) *open = x.Count() / std::max<int64_t>(ir::ElementCount(shape), 1);
  x.RequireShape(x.Count() == ir::ElementCount(shape), wanted);
  if (shape == x.Extents()) return x;
  return builder.Move(x, shape, [&](const Index& at) { return Unflatten(Flatten(at, shape), x.Extents()); });
}

Value Squeeze(Builder& builder, const Value& x, const Axes& axes) {
  for (const size_t axis : axes)
    x.RequireShape(axis < x.Rank() && x.Extents()[axis] == 1, fmt::format("one whose axis {} is 1", axis));
  return Reshape(builder, x, Without(x.Extents(), ResolveAxes({axes.begin(), axes.end()}, x.Extents())));
}

Value Unsqueeze(Builder& builder, const Value& x, const std::vector<int64_t>& axes) {
  const Axes added = ResolveAxes(axes, Shape(x.Rank() + axes.size(), 1));
  Require(added.size() == axes.size(), "the axes {} name one twice", Describe(axes));
  Shape shape = x.Extents();
  for (const size_t axis : added) shape = Inserted(shape, axis, 1);
  return Reshape(builder, x, shape);
}

Value Transpose(Builder& builder, const Value& x, const Axes& order) {
  x.RequireOnePerAxis(order.size(), "mappings");
  const Axes inverse = InverseOrder(order);
  if (std::ranges::is_sorted(order)) return x;
  const auto transposed = [&](const Tensor& tensor) {
    return builder.Graph().AddMap(Reordered(tensor.shape, order), tensor.type,
                                  [&](const Index& at) { return tensor(Reordered(at, inverse)); });
  };
  Value result = {transposed(x.stored), x.type, x.name};
  if (!x.type.QuantizedAxis()) return result;
  Quantization& quantization = *result.type.quantization;
  quantization.axis = inverse.at(*quantization.axis);
  for (std::optional<Tensor>* blocks : {&quantization.scales, &quantization.zero_points}) {
    if (quantization.block == 0 || !*blocks || ir::ElementCount((*blocks)->shape) == 1) continue;
    *blocks = transposed(**blocks);
  }
  return result;
}

Value BroadcastTo(Builder& builder, const Value& x, const Shape& shape) {
  x.RequireBroadcastTo(shape);
  return builder.Move(x, shape, [&](const Index& at) { return BroadcastIndex(at, x.Extents()); });
}

Value Tile(Builder& builder, const Value& x, const std::vector<int64_t>& multiples) {
  x.RequireOnePerAxis(multiples.size(), "multiples");
  Shape shape = x.Extents();
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    Require(multiples[axis] >= 0 && multiples[axis] <= ir::kMaxElements, "a multiple is {}, not from 0 to {}",
            multiples[axis], ir::kMaxElements);
    shape[axis] *= multiples[axis];
  }
  return builder.Move(x, shape, [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = FloorMod(at[axis], x.Extents()[axis]);
    return at;
  });
}

Value Reverse(Builder& builder, const Value& x, const Axes& axes) {
  return builder.Move(x, x.Extents(), [&](Index at) {
    for (const size_t axis : axes) at.at(axis) = x.Extents().at(axis) - 1 - at.at(axis);
    return at;
  });
}

Value ShuffleChannels(Builder& builder, const Value& x, int64_t axis, int64_t groups) {
  const size_t along = ResolveAxis(axis, x.Extents());
  const int64_t channels = x.Extents()[along];
  Require(groups > 0 && channels % groups == 0, "{} groups do not divide the {} channels of {}", groups,
          channels, x.name);
  return builder.Move(x, x.Extents(), [&](const Index& at) {
    return With(at, along, FloorMod(at[along], groups) * (channels / groups) + FloorDiv(at[along], groups));
  });
}

Value Pad(Builder& builder, const Value& x, const std::vector<Margin>& margins, PadMode mode,
          const std::optional<Value>& fill) {
  x.RequireOnePerAxis(margins.size(), "paddings");
  Shape shape = x.Extents();
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    const auto [before, after] = margins[axis];
    Require(std::min(before, after) >= -ir::kMaxElements && std::max(before, after) <= ir::kMaxElements,
            "the padding {} and {} is past the limit of {} elements", before, after, ir::kMaxElements);
    shape[axis] += before + after;
  }
  const auto unpadded = [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] - margins[axis].before;
    return at;
  };
  if (mode != PadMode::kConstant) {
    return builder.Move(x, shape, [&](const Index& at) {
      x.RequireShape(x.Count() > 0, "one with elements to repeat");
      Index source = unpadded(at);
      for (size_t axis = 0; axis < source.size(); ++axis)
        source[axis] = PaddingSource(source[axis], x.Extents()[axis], mode);
      return source;
    });
  }
  const Type type = MovedType(x);
  const Expr outside = StoredFill(builder, fill, type);
  return builder.Store(shape, type, [&](const Index& at) {
    const Index source = unpadded(at);
    return x.Count() == 0 ? outside
                          : Select(Inside(source, x.Extents()), x.Transcode(source, type, at), outside);
  });
}

Value Dilate(Builder& builder, const Value& x, const std::vector<int64_t>& dilations, const Value& fill) {
  x.RequireOnePerAxis(dilations.size(), "dilations");
  Shape shape = x.Extents();
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    Require(dilations[axis] >= 1 && dilations[axis] <= ir::kMaxElements, "a dilation is {}", dilations[axis]);
    if (shape[axis] > 0) shape[axis] = (shape[axis] - 1) * dilations[axis] + 1;
  }
  const Type type = MovedType(x);
  const Expr between = StoredFill(builder, fill, type);
  return builder.Store(shape, type, [&](const Index& at) {
    Index source;
    Expr hits = ir::BoolLiteral(true);
    for (size_t axis = 0; axis < at.size(); ++axis) {
      source.push_back(FloorDiv(at[axis], dilations[axis]));
      hits = hits && Equal(FloorMod(at[axis], dilations[axis]), 0);
    }
    return Select(hits, x.Transcode(source, type, at), between);
  });
}

Value SetDiagonal(Builder& builder, const Value& matrices, const Value& diagonals) {
  matrices.RequireShape(matrices.Rank() >= 2, "matrices");
  const Shape& shape = matrices.Extents();
  const size_t row = shape.size() - 2;
  diagonals.RequireShape(Joined(Part(shape, 0, row), {std::min(shape[row], shape.back())}));
  const Type type = MovedType(matrices);
  return builder.Store(shape, type, [&](const Index& at) {
    return Select(Equal(at[row], at.back()), diagonals.Transcode(Part(at, 0, row + 1), type, at),
                  matrices.Transcode(at, type, at));
  });
}

}  // namespace clfuse::ops
