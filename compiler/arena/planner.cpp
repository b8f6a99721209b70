#include "compiler/arena/planner.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

#include "compiler/arena/check.hpp"
#include "compiler/arena/search.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse::arena {
namespace {

// With all buffers together below this, no address overflows.
constexpr size_t kMostArenaBytes = SIZE_MAX / 8;

size_t PeakOfLiveBytes(std::span<const Lifetime> buffers) {
  // Differences wrap around; their running sum does not.
  std::map<size_t, size_t> changes;
  for (const Lifetime& buffer : buffers) {
    changes[buffer.begin] += buffer.bytes;
    changes[buffer.end] -= buffer.bytes;
  }
  size_t live = 0;
  size_t peak = 0;
  for (const auto& [step, change] : changes) peak = std::max(peak, live += change);
  return peak;
}

}  // namespace

Placement PlaceBuffers(std::span<const Lifetime> buffers, size_t alignment, size_t max_block_bytes) {
  if (alignment == 0) Fail("the arena's alignment is zero");
  const size_t block_bytes = std::min(max_block_bytes, kMostArenaBytes) / alignment * alignment;

  std::vector<size_t> order;
  size_t total = 0;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const auto [begin, end, bytes] = buffers[i];
    if (begin >= end || end == SIZE_MAX) Fail("arena buffer {} is live from step {} to {}", i, begin, end);
    Require(bytes <= block_bytes, "a tensor of {} bytes exceeds the device's largest allocation of {}", bytes,
            block_bytes);
    total += RoundUp(bytes, alignment);
    Require(total <= kMostArenaBytes, "the tensors together exceed {} bytes", kMostArenaBytes);
    if (bytes > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](size_t i) { return buffers[i].begin; });
  std::vector<Lifetime> sorted;
  sorted.reserve(order.size());
  for (const size_t i : order) {
    sorted.push_back({buffers[i].begin, buffers[i].end, RoundUp(buffers[i].bytes, alignment)});
  }

  Placement placement;
  placement.places.resize(buffers.size());
  placement.lower_bound_bytes = PeakOfLiveBytes(sorted);
  const std::vector<size_t> addresses = SearchAddresses(sorted, block_bytes, placement.lower_bound_bytes);
  for (size_t i = 0; i < sorted.size(); ++i) {
    const Place place{addresses[i] / block_bytes, addresses[i] % block_bytes};
    placement.places[order[i]] = place;
    placement.block_bytes.resize(std::max(placement.block_bytes.size(), place.block + 1));
    size_t& bytes = placement.block_bytes[place.block];
    bytes = std::max(bytes, place.offset + sorted[i].bytes);
  }
  CheckPlacement(buffers, placement, alignment, max_block_bytes);
  return placement;
}

}  // namespace clfuse::arena
