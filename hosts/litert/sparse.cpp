#include "hosts/litert/sparse.hpp"

#include <algorithm>
#include <vector>

#include "support/error.hpp"

namespace clfuse::litert {
namespace {

void RequireIntact(bool condition) { Require(condition, "is sparse, and its description is damaged"); }

// The stored elements are the leaves of a tree, with a level for each axis and one more for each axis that is
// cut into blocks.
struct Level {
  const abi::DimensionMetadata* metadata = nullptr;
  int64_t extent = 0;
  // In dense elements.
  int64_t stride = 0;
};

std::vector<Level> LevelsOf(const abi::Sparsity& sparsity, const ir::Shape& shape) {
  const auto order = ElementsOf(sparsity.traversal_order);
  const auto blocked_axes = ElementsOf(sparsity.block_map);
  const size_t count = shape.size() + blocked_axes.size();
  RequireIntact(order.size() == count && std::ssize(order) == sparsity.dim_metadata_size);

  std::vector<Level> axes(count);
  for (size_t level = 0; level < count; ++level) {
    const auto axis = static_cast<size_t>(order[level]);
    RequireIntact(axis < count && axes[axis].metadata == nullptr);
    axes[axis].metadata = &sparsity.dim_metadata[level];
  }
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    axes[axis].extent = shape[axis];
    axes[axis].stride = stride;
  }
  for (size_t i = 0; i < blocked_axes.size(); ++i) {
    RequireIntact(static_cast<size_t>(blocked_axes[i]) < shape.size());
    Level& outer = axes[static_cast<size_t>(blocked_axes[i])];
    Level& block = axes[shape.size() + i];
    block.extent = block.metadata->dense_size;
    RequireIntact(block.extent > 0 && outer.extent % block.extent == 0);
    block.stride = outer.stride;
    outer.extent /= block.extent;
    outer.stride *= block.extent;
  }
  std::vector<Level> levels;
  for (const int32_t axis : order) levels.push_back(axes[static_cast<size_t>(axis)]);
  return levels;
}

// The dense offsets of a level's branches, from those of the level above.
std::vector<int64_t> Descend(const Level& level, const std::vector<int64_t>& parents) {
  std::vector<int64_t> children;
  const auto segments = ElementsOf(level.metadata->array_segments);
  const auto positions = ElementsOf(level.metadata->array_indices);
  for (size_t parent = 0; parent < parents.size(); ++parent) {
    const auto add = [&](int64_t position) {
      RequireIntact(position >= 0 && position < level.extent);
      children.push_back(parents[parent] + position * level.stride);
    };
    if (level.metadata->format == abi::DimensionMetadata::Format::kDense) {
      for (int64_t position = 0; position < level.extent; ++position) add(position);
      continue;
    }
    RequireIntact(parent + 1 < segments.size() && segments[parent] == std::ssize(children));
    const auto end = static_cast<size_t>(segments[parent + 1]);
    RequireIntact(end <= positions.size() && end - children.size() <= static_cast<size_t>(level.extent));
    while (children.size() < end) add(positions[children.size()]);
  }
  return children;
}

}  // namespace

std::shared_ptr<const void> Densify(const abi::Sparsity& sparsity, const ir::Shape& shape,
                                    size_t element_bytes, std::span<const std::byte> stored) {
  RequireIntact(ir::ElementCount(shape) > 0);
  std::vector<int64_t> offsets = {0};
  for (const Level& level : LevelsOf(sparsity, shape)) offsets = Descend(level, offsets);
  RequireIntact(offsets.size() * element_bytes <= stored.size());
  const auto dense =
      std::make_shared<std::vector<std::byte>>(static_cast<size_t>(ir::ElementCount(shape)) * element_bytes);
  for (size_t i = 0; i < offsets.size(); ++i) {
    std::ranges::copy(stored.subspan(i * element_bytes, element_bytes),
                      &(*dense)[static_cast<size_t>(offsets[i]) * element_bytes]);
  }
  return {dense, dense->data()};
}

}  // namespace clfuse::litert
