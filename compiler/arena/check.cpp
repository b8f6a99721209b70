#include "compiler/arena/check.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "support/error.hpp"

namespace clfuse::arena {
namespace {

void CheckBounds(size_t index, size_t bytes, const Place& place, const Placement& placement,
                 size_t alignment) {
  if (place.offset % alignment != 0) {
    Fail("arena buffer {} is at offset {}, which is no multiple of {}", index, place.offset, alignment);
  }
  if (place.block >= placement.block_bytes.size() || bytes > placement.block_bytes[place.block] ||
      place.offset > placement.block_bytes[place.block] - bytes) {
    Fail("arena buffer {} lies outside block {}", index, place.block);
  }
}

// Replays the steps. The live buffers are disjoint, so a new one can only collide with its two neighbours.
void CheckDisjoint(std::span<const Lifetime> buffers, std::span<const Place> places) {
  // At one step, ends sort before starts.
  std::vector<std::tuple<size_t, bool, size_t>> events;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].bytes == 0 || buffers[i].begin >= buffers[i].end) continue;
    events.emplace_back(buffers[i].begin, true, i);
    events.emplace_back(buffers[i].end, false, i);
  }
  std::sort(events.begin(), events.end());

  std::map<std::pair<size_t, size_t>, size_t> live;
  for (const auto& [step, starts, index] : events) {
    const std::pair address(places[index].block, places[index].offset);
    if (!starts) {
      live.erase(address);
      continue;
    }
    const auto check = [&, step = step](size_t low, size_t high) {
      if (places[low].block == places[high].block &&
          places[low].offset + buffers[low].bytes > places[high].offset) {
        Fail("arena buffers {} and {} overlap at step {}", low, high, step);
      }
    };
    const auto above = live.lower_bound(address);
    if (above != live.end()) check(index, above->second);
    if (above != live.begin()) check(std::prev(above)->second, index);
    live.emplace_hint(above, address, index);
  }
}

}  // namespace

void CheckPlacement(std::span<const Lifetime> buffers, const Placement& placement, size_t alignment,
                    size_t max_block_bytes) {
  if (placement.places.size() != buffers.size()) {
    Fail("the arena has {} places for {} buffers", placement.places.size(), buffers.size());
  }
  for (const size_t bytes : placement.block_bytes) {
    if (bytes > max_block_bytes) Fail("an arena block has {} bytes, above {}", bytes, max_block_bytes);
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].bytes > 0) CheckBounds(i, buffers[i].bytes, placement.places[i], placement, alignment);
  }
  CheckDisjoint(buffers, placement.places);
}

}  // namespace clfuse::arena
