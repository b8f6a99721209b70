#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compiler/plan.hpp"
#include "runtime/buffer.hpp"

namespace clfuse {

// The arena of all plans on one queue. Their runs follow one another there, and an arena's contents mean
// nothing between runs, so the largest serves them all. It never shrinks.
class SharedArena {
 public:
  // `allocator` must outlive it.
  explicit SharedArena(Allocator& allocator) : allocator_(allocator) {}

  // Turns the arena blocks of `plan` into further outputs, which each run is then given. Returns their sizes.
  static std::vector<size_t> Detach(Plan& plan);

  // Buffers of at least these sizes, which are good until the next call.
  std::span<const std::unique_ptr<DeviceBuffer>> Reserve(std::span<const size_t> block_bytes);

 private:
  Allocator& allocator_;
  // One is null after a failure to grow it.
  std::vector<std::unique_ptr<DeviceBuffer>> blocks_;
};

}  // namespace clfuse
