#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace clfuse::arena {

// A buffer that is live over the steps [begin, end).
struct Lifetime {
  size_t begin = 0;
  size_t end = 0;
  size_t bytes = 0;
};

struct Place {
  size_t block = 0;
  size_t offset = 0;
};

struct Placement {
  // One for each lifetime.
  std::vector<Place> places;
  std::vector<size_t> block_bytes;
  // The peak of live aligned bytes.
  size_t lower_bound_bytes = 0;
};

// Gives every buffer an aligned offset so that no two live ones overlap, in as little memory as it can find
// and in blocks of at most `max_block_bytes`. The result is repeatable, and has passed an independent check.
// Throws Unsupported for a buffer that is larger than a block.
Placement PlaceBuffers(std::span<const Lifetime> buffers, size_t alignment, size_t max_block_bytes);

}  // namespace clfuse::arena
