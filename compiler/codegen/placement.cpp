#include "compiler/codegen/placement.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/arena/planner.hpp"
#include "compiler/codegen/weight_placement.hpp"
#include "support/error.hpp"

namespace clfuse {
namespace {

std::vector<size_t> PlaceBoundary(const Buffers& buffers, const std::vector<int>& ids, Block::Role role,
                                  const DeviceProfile& device, Plan& plan,
                                  std::map<int, Location>& locations) {
  std::vector<size_t> blocks;
  for (const int id : ids) {
    blocks.push_back(plan.blocks.size());
    locations[id] = {plan.blocks.size(), 0};
    plan.blocks.push_back({role, CheckedBytes(buffers[id], device), buffers[id].type, buffers[id].IsDense()});
  }
  return blocks;
}

void PlaceAuxiliary(const Buffers& buffers, const std::vector<const KernelWriter*>& launches,
                    const DeviceProfile& device, Plan& plan, std::map<int, Location>& locations) {
  std::map<int, size_t> numbers;
  std::vector<arena::Lifetime> lifetimes;
  for (size_t launch = 0; launch < launches.size(); ++launch) {
    for (const KernelWriter::Use& use : launches[launch]->Uses()) {
      if (buffers[use.buffer].kind != Buffer::Kind::kAuxiliary) continue;
      const auto [number, is_new] = numbers.emplace(use.buffer, lifetimes.size());
      if (is_new) lifetimes.push_back({launch, launch, CheckedBytes(buffers[use.buffer], device)});
      lifetimes[number->second].end = launch + 1;
    }
  }
  const arena::Placement placement = arena::PlaceBuffers(lifetimes, kBlockAlignment, MaxBlockBytes(device));
  for (const auto& [id, number] : numbers) {
    locations[id] = {plan.blocks.size() + placement.places[number].block, placement.places[number].offset};
  }
  for (const size_t bytes : placement.block_bytes) {
    plan.blocks.push_back({Block::Role::kArena, bytes});
    plan.arena_bytes += bytes;
  }
  plan.arena_lower_bound_bytes = placement.lower_bound_bytes;
  for (size_t i = 0; i < lifetimes.size(); ++i) {
    const auto blocks = placement.block_bytes.begin();
    const arena::Place& place = placement.places[i];
    plan.arena.push_back({lifetimes[i].begin, lifetimes[i].end - 1,
                          std::accumulate(blocks, blocks + place.block, place.offset), lifetimes[i].bytes});
  }
  for (const auto& [id, number] : numbers) {
    ArenaTensor& tensor = plan.arena[number];
    tensor.shape = buffers[id].shape;
    tensor.type = buffers[id].type;
    tensor.layer = buffers[id].layer;
  }
}

}  // namespace

size_t CheckedBytes(const Buffer& buffer, const DeviceProfile& device) {
  Require(buffer.Bytes() <= MaxBlockBytes(device),
          "a tensor of {} bytes is larger than the device's largest buffer, {} bytes", buffer.Bytes(),
          MaxBlockBytes(device));
  return buffer.Bytes();
}

Placement PlaceInBlocks(const Buffers& buffers, const BufferUses& uses, const DeviceProfile& device,
                        Plan& plan) {
  Placement placement;
  plan.inputs = PlaceBoundary(buffers, uses.inputs, Block::Role::kInput, device, plan, placement.locations);
  plan.outputs =
      PlaceBoundary(buffers, uses.outputs, Block::Role::kOutput, device, plan, placement.locations);
  PlaceWeights(buffers, uses, device, plan, placement);
  PlaceAuxiliary(buffers, uses.run, device, plan, placement.locations);
  return placement;
}

}  // namespace clfuse
