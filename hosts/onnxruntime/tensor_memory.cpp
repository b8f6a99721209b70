#include "hosts/onnxruntime/tensor_memory.hpp"

#include <cstring>

#include "support/error.hpp"

namespace clfuse::ort {

TensorMemory& TensorMemory::Get() {
  // Never destroyed, since tensors may be freed while the process exits.
  static auto* const memory = new TensorMemory;
  return *memory;
}

void* TensorMemory::Allocate(size_t bytes, std::weak_ptr<BufferPool> home) {
  Block block = {std::make_unique_for_overwrite<char[]>(bytes), bytes, std::move(home)};
  char* const address = block.memory.get();
  const std::lock_guard lock(mutex_);
  blocks_.emplace(address, std::move(block));
  return address;
}

void TensorMemory::Free(void* address) {
  std::vector<StandIn> dropped;
  const std::lock_guard lock(mutex_);
  const auto block = blocks_.find(static_cast<char*>(address));
  if (block == blocks_.end()) return;
  dropped = Overlapping(block->first, block->second.bytes);
  for (const StandIn& stand_in : dropped) stand_ins_.erase(stand_in.address);
  blocks_.erase(block);
}

void TensorMemory::Write(void* address, const void* from, size_t bytes) {
  if (bytes == 0) return;
  auto* const start = static_cast<char*>(address);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<BufferPool> home = BlockAround(start, bytes).home.lock();
  lock.unlock();
  Replace(start, bytes, home ? home->WithCopyOf(from, bytes) : nullptr);
  if (!home) std::memmove(address, from, bytes);
}

void TensorMemory::Read(const void* address, void* to, size_t bytes) {
  if (bytes == 0) return;
  if (const Loan loan = Find(static_cast<const char*>(address), bytes)) return loan->Read(to, bytes);
  std::memcpy(to, address, bytes);
}

// No buffer is written while it stands in for a tensor, so two tensors can share one.
void TensorMemory::Copy(const void* from, void* to, size_t bytes) {
  if (bytes == 0) return;
  if (Loan loan = Find(static_cast<const char*>(from), bytes)) return Assign(to, bytes, std::move(loan));
  Write(to, from, bytes);
}

TensorMemory::Loan TensorMemory::BufferOf(const void* address, size_t bytes, BufferPool& pool) {
  if (bytes == 0) return pool.WithCopyOf(nullptr, 0);
  // The memory is ours, and its contents stay what they are.
  auto* const start = const_cast<char*>(static_cast<const char*>(address));  // NOLINT(*-const-cast)
  Loan loan = Find(start, bytes);
  if (loan && loan->Pool() == &pool) return loan;
  if (loan) loan->Read(start, bytes);
  loan = pool.WithCopyOf(start, bytes);
  Replace(start, bytes, loan);
  return loan;
}

const TensorMemory::Block& TensorMemory::BlockAround(const char* address, size_t bytes) const {
  if (auto block = blocks_.upper_bound(address); block != blocks_.begin()) {
    --block;
    if (address + bytes <= block->first + block->second.bytes) return block->second;
  }
  Fail<Unsupported>("a tensor of {} bytes on the device does not lie in memory that this provider allocated",
                    bytes);
}

std::vector<TensorMemory::StandIn> TensorMemory::Overlapping(const char* address, size_t bytes) const {
  std::vector<StandIn> found;
  for (auto next = stand_ins_.lower_bound(address + bytes); next != stand_ins_.begin();) {
    const StandIn& stand_in = (--next)->second;
    if (stand_in.address + stand_in.bytes <= address) break;
    found.push_back(stand_in);
  }
  return found;
}

TensorMemory::Loan TensorMemory::Find(const char* address, size_t bytes) {
  std::unique_lock lock(mutex_);
  BlockAround(address, bytes);
  const std::vector<StandIn> found = Overlapping(address, bytes);
  lock.unlock();
  if (found.size() == 1 && found[0].address == address && found[0].bytes >= bytes) return found[0].loan;
  for (const StandIn& stand_in : found) stand_in.loan->Read(stand_in.address, stand_in.bytes);
  return nullptr;
}

void TensorMemory::Replace(char* address, size_t bytes, Loan loan) {
  if (bytes == 0) return;
  std::unique_lock lock(mutex_);
  BlockAround(address, bytes);
  const std::vector<StandIn> old = Overlapping(address, bytes);
  lock.unlock();
  for (const StandIn& stand_in : old) {
    const bool is_covered =
        stand_in.address >= address && stand_in.address + stand_in.bytes <= address + bytes;
    if (!is_covered) stand_in.loan->Read(stand_in.address, stand_in.bytes);
  }
  // Another thread that reads the same input may have put its own copy there meanwhile.
  std::vector<StandIn> dropped;
  const std::lock_guard again(mutex_);
  dropped = Overlapping(address, bytes);
  for (const StandIn& stand_in : dropped) stand_ins_.erase(stand_in.address);
  if (loan) stand_ins_.emplace(address, StandIn{address, bytes, std::move(loan)});
}

}  // namespace clfuse::ort
