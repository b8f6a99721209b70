#include "compiler/codegen/placement.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/arena/planner.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse {
namespace {

class Placer {
 public:
  // Kernels take offsets as uints.
  Placer(const Buffers& buffers, const DeviceProfile& device, Plan& plan)
      : buffers_(buffers),
        max_block_bytes_(std::min<size_t>(device.max_allocation_bytes, UINT32_MAX)),
        plan_(plan) {}

  std::vector<size_t> PlaceBoundary(const std::vector<int>& ids, Block::Role role) {
    std::vector<size_t> blocks;
    for (const int id : ids) {
      blocks.push_back(plan_.blocks.size());
      locations_[id] = {plan_.blocks.size(), 0};
      plan_.blocks.push_back({role, CheckedBytes(id), buffers_[id].type});
    }
    return blocks;
  }

  // One after another, for those that have no place yet.
  void PlaceFixed(const std::vector<std::vector<int>>& launches, Block::Role role) {
    for (const std::vector<int>& ids : launches) {
      for (const int id : ids) {
        if (buffers_[id].IsFixed() && !locations_.contains(id)) Append(id, role);
      }
    }
  }

  void PlaceAuxiliary(const std::vector<std::vector<int>>& launches) {
    std::map<int, size_t> numbers;
    std::vector<arena::Lifetime> lifetimes;
    for (size_t launch = 0; launch < launches.size(); ++launch) {
      for (const int id : launches[launch]) {
        if (buffers_[id].kind != Buffer::Kind::kAuxiliary) continue;
        const auto [number, is_new] = numbers.emplace(id, lifetimes.size());
        if (is_new) lifetimes.push_back({launch, launch, CheckedBytes(id)});
        lifetimes[number->second].end = launch + 1;
      }
    }
    const arena::Placement placement = arena::PlaceBuffers(lifetimes, kBlockAlignment, max_block_bytes_);
    for (const auto& [id, number] : numbers) {
      locations_[id] = {plan_.blocks.size() + placement.places[number].block,
                        placement.places[number].offset};
    }
    for (const size_t bytes : placement.block_bytes) {
      plan_.blocks.push_back({Block::Role::kArena, bytes});
      plan_.arena_bytes += bytes;
    }
    plan_.arena_lower_bound_bytes = placement.lower_bound_bytes;
    for (size_t i = 0; i < lifetimes.size(); ++i) {
      const auto blocks = placement.block_bytes.begin();
      const arena::Place& place = placement.places[i];
      plan_.arena.push_back({lifetimes[i].begin, lifetimes[i].end - 1,
                             std::accumulate(blocks, blocks + place.block, place.offset),
                             lifetimes[i].bytes});
    }
  }

  std::map<int, Location> Finish() { return std::move(locations_); }

 private:
  size_t CheckedBytes(int id) const {
    const size_t bytes = buffers_[id].Bytes();
    Require(bytes <= max_block_bytes_,
            "a tensor of {} bytes is larger than the device's largest buffer, {} bytes", bytes,
            max_block_bytes_);
    return bytes;
  }

  void Append(int id, Block::Role role) {
    const size_t bytes = CheckedBytes(id);
    if (plan_.blocks.empty() || plan_.blocks.back().role != role ||
        RoundUp(plan_.blocks.back().bytes, kBlockAlignment) + bytes > max_block_bytes_) {
      plan_.blocks.push_back({role});
    }
    const Location location{plan_.blocks.size() - 1, RoundUp(plan_.blocks.back().bytes, kBlockAlignment)};
    plan_.blocks.back().bytes = location.offset + bytes;
    locations_[id] = location;
    if (buffers_[id].data)
      plan_.uploads.push_back({location.block, location.offset, bytes, buffers_[id].data});
  }

  const Buffers& buffers_;
  size_t max_block_bytes_;
  Plan& plan_;
  std::map<int, Location> locations_;
};

}  // namespace

std::map<int, Location> PlaceInBlocks(const Buffers& buffers, const BufferUses& uses,
                                      const DeviceProfile& device, Plan& plan) {
  Placer placer(buffers, device, plan);
  plan.inputs = placer.PlaceBoundary(uses.inputs, Block::Role::kInput);
  plan.outputs = placer.PlaceBoundary(uses.outputs, Block::Role::kOutput);
  placer.PlaceFixed(uses.run, Block::Role::kWeights);
  placer.PlaceFixed(uses.prepare, Block::Role::kPreparation);
  placer.PlaceAuxiliary(uses.run);
  return placer.Finish();
}

}  // namespace clfuse
