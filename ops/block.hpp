#pragma once

#include "ops/movement.hpp"

// Operators that trade blocks of an image for channels or for batches.
namespace clfuse::ops {

// How a channel of the deep image is made of a position in the block and a channel of the wide image.
enum class BlockOrder : uint8_t { kPositionMajor, kChannelMajor };

Value SpaceToDepth(Builder& builder, const Value& x, int64_t block, Layout layout,
                   BlockOrder order = BlockOrder::kPositionMajor);
Value DepthToSpace(Builder& builder, const Value& x, int64_t block, Layout layout,
                   BlockOrder order = BlockOrder::kPositionMajor);

// `block` and the margins have an entry for each of the first spatial axes.
Value SpaceToBatch(Builder& builder, const Value& x, const Shape& block, const std::vector<Margin>& padding,
                   Layout layout);
Value BatchToSpace(Builder& builder, const Value& x, const Shape& block, const std::vector<Margin>& crops,
                   Layout layout);

}  // namespace clfuse::ops
