#include "ops/block.hpp"

#include <algorithm>

namespace clfuse::ops {
namespace {

// The channels-last shape of `x`.
Shape PlanarShape(const Value& x, int64_t block, const ImageAxes& axes) {
  constexpr int64_t kLargest = 1 << 15;  // Its square is the most elements of a tensor.
  x.RequireRank(4);
  Require(block >= 1 && block <= kLargest, "the block size is {}, not from 1 to {}", block, kLargest);
  return axes.ToChannelsLast(x.Extents());
}

// The order in which a deep channel is made of the row in the block, the column and the wide channel.
Axes DigitOrder(BlockOrder order) {
  return order == BlockOrder::kPositionMajor ? Axes{0, 1, 2} : Axes{2, 0, 1};
}

// The axes of `x` that `block` divides.
Axes BlockedAxes(const Value& x, const Shape& block, const std::vector<Margin>& margins, Layout layout) {
  x.RequireShape(x.Rank() >= block.size() + 2 && !block.empty(),
                 "one with the spatial axes of the block " + Describe(block));
  Require(margins.size() == block.size(), "there are {} margins for the block {}", margins.size(),
          Describe(block));
  Require(std::ranges::min(block) >= 1 && ir::ElementCount(block) <= ir::kMaxElements,
          "the block {} is empty or too large", Describe(block));
  for (const auto [before, after] : margins) {
    Require(std::min(before, after) >= 0 && std::max(before, after) <= ir::kMaxElements,
            "the margins {} and {} are not from 0 to {}", before, after, ir::kMaxElements);
  }
  return Part(ImageAxes(layout, x.Rank()).Spatial(), 0, block.size());
}

}  // namespace

Value SpaceToDepth(Builder& builder, const Value& x, int64_t block, Layout layout, BlockOrder order) {
  const ImageAxes axes(layout, 4);
  const Shape in = PlanarShape(x, block, axes);
  x.RequireShape(in[1] % block == 0 && in[2] % block == 0, fmt::format("whole blocks of size {}", block));
  const Shape shape = {in[0], in[1] / block, in[2] / block, in[3] * block * block};
  const Axes digits = DigitOrder(order);
  return builder.Move(x, axes.ToStored(shape), [&](const Index& stored_at) {
    const Index at = axes.ToChannelsLast(stored_at);
    const Index offset =
        Reordered(Unflatten(at[3], Reordered(Shape{block, block, in[3]}, digits)), InverseOrder(digits));
    return axes.ToStored(Index{at[0], at[1] * block + offset[0], at[2] * block + offset[1], offset[2]});
  });
}

Value DepthToSpace(Builder& builder, const Value& x, int64_t block, Layout layout, BlockOrder order) {
  const ImageAxes axes(layout, 4);
  const Shape in = PlanarShape(x, block, axes);
  x.RequireShape(in[3] % (block * block) == 0, fmt::format("channels for whole blocks of size {}", block));
  const Shape shape = {in[0], in[1] * block, in[2] * block, in[3] / (block * block)};
  const Axes digits = DigitOrder(order);
  return builder.Move(x, axes.ToStored(shape), [&](const Index& stored_at) {
    const Index at = axes.ToChannelsLast(stored_at);
    const Expr channel =
        Flatten(Reordered(Index{FloorMod(at[1], block), FloorMod(at[2], block), at[3]}, digits),
                Reordered(Shape{block, block, shape[3]}, digits));
    return axes.ToStored(Index{at[0], FloorDiv(at[1], block), FloorDiv(at[2], block), channel});
  });
}

Value SpaceToBatch(Builder& builder, const Value& x, const Shape& block, const std::vector<Margin>& padding,
                   Layout layout) {
  const Axes axes = BlockedAxes(x, block, padding, layout);
  const int64_t batch = x.Extents()[0];
  Shape shape = With(x.Extents(), 0, batch * ir::ElementCount(block));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t padded = shape[axes[i]] + padding[i].before + padding[i].after;
    Require(padded % block[i] == 0, "{} has a padded axis of {} elements, no multiple of {}", x.name, padded,
            block[i]);
    shape[axes[i]] = padded / block[i];
  }
  const Type type = MovedType(x);
  return builder.Store(shape, type, [&](const Index& at) {
    const Index offset = Unflatten(at[0], Joined(block, {batch}));
    Index source = With(at, 0, offset.back());
    for (size_t i = 0; i < axes.size(); ++i)
      source[axes[i]] = at[axes[i]] * block[i] + offset[i] - padding[i].before;
    return Select(Inside(source, x.Extents()), x.Transcode(source, type, at), type.EncodeConstant(0.0F));
  });
}

Value BatchToSpace(Builder& builder, const Value& x, const Shape& block, const std::vector<Margin>& crops,
                   Layout layout) {
  const Axes axes = BlockedAxes(x, block, crops, layout);
  x.RequireShape(x.Extents()[0] % ir::ElementCount(block) == 0, "a batch of whole blocks " + Describe(block));
  Shape shape = With(x.Extents(), 0, x.Extents()[0] / ir::ElementCount(block));
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [before, after] = crops[i];
    const int64_t full = shape[axes[i]] * block[i];
    Require(before + after <= full, "the crops {} and {} exceed an axis of {} elements", before, after, full);
    shape[axes[i]] = full - before - after;
  }
  return builder.Move(x, shape, [&](const Index& at) {
    Index source = at;
    Index offset;
    for (size_t i = 0; i < axes.size(); ++i) {
      const Expr uncropped = at[axes[i]] + crops[i].before;
      source[axes[i]] = FloorDiv(uncropped, block[i]);
      offset.push_back(FloorMod(uncropped, block[i]));
    }
    return With(source, 0, Flatten(offset, block) * shape[0] + at[0]);
  });
}

}  // namespace clfuse::ops
