#include "session/shared_arena.hpp"

namespace clfuse {

std::vector<size_t> SharedArena::Detach(Plan& plan) {
  std::vector<size_t> block_bytes;
  for (size_t i = 0; i < plan.blocks.size(); ++i) {
    if (plan.blocks[i].role != Block::Role::kArena) continue;
    plan.blocks[i].role = Block::Role::kOutput;
    plan.outputs.push_back(i);
    block_bytes.push_back(plan.blocks[i].bytes);
  }
  return block_bytes;
}

std::span<const std::unique_ptr<DeviceBuffer>> SharedArena::Reserve(std::span<const size_t> block_bytes) {
  if (blocks_.size() < block_bytes.size()) blocks_.resize(block_bytes.size());
  for (size_t i = 0; i < block_bytes.size(); ++i) {
    if (blocks_[i] && blocks_[i]->Bytes() >= block_bytes[i]) continue;
    blocks_[i].reset();  // First, so that the old and the new are never held together.
    blocks_[i] = allocator_.Allocate(block_bytes[i], Allocator::Usage::kDevice);
  }
  return std::span(blocks_).first(block_bytes.size());
}

}  // namespace clfuse
