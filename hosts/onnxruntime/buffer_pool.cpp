#include "hosts/onnxruntime/buffer_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace clfuse::ort {

BufferPool::Loan::~Loan() { pool_->TakeBack(std::move(item_)); }

void BufferPool::Loan::Read(void* to, size_t bytes) const {
  const auto lock = pool_->model_->LockQueue();
  std::memcpy(to, Buffer()->Map(), bytes);
  Buffer()->Unmap();
}

BufferPool::~BufferPool() {
  const auto lock = model_->LockQueue();
  idle_.clear();
}

std::shared_ptr<BufferPool::Loan> BufferPool::WithCopyOf(const void* data, size_t bytes) {
  const auto lock = model_->LockQueue();
  std::shared_ptr<Loan> loan = Lend(bytes, Writer::kHost);
  // A large tensor travels while it is copied. The others wait for their run, which saves a wait for each.
  constexpr size_t kLargeBytes = 1 << 20;
  if (bytes >= kLargeBytes) {
    model_->Memory()->GetQueue().Wait();
    loan->Buffer()->CopyFrom(data);
    return loan;
  }
  void* const contents = loan->Buffer()->Map();
  if (bytes > 0) std::memcpy(contents, data, bytes);
  loan->Buffer()->Unmap();
  return loan;
}

std::shared_ptr<BufferPool::Loan> BufferPool::Lend(size_t bytes, Writer writer) {
  bytes = std::max<size_t>(bytes, 1);
  const auto lock = model_->LockQueue();
  Item item = Take(bytes, writer);
  item.buffer->Resize(bytes);
  lent_bytes_ += item.capacity;
  most_lent_bytes_ = std::max(most_lent_bytes_, lent_bytes_);
  return std::make_shared<Loan>(shared_from_this(), std::move(item));
}

BufferPool::Item BufferPool::Take(size_t bytes, Writer writer) {
  constexpr size_t kMostSpareRoom = 4;
  const auto room = [&](const Item& item) {
    return item.writer == writer && item.capacity >= bytes ? item.capacity : SIZE_MAX;
  };
  const auto best = std::ranges::min_element(idle_, {}, room);
  if (best != idle_.end() && room(*best) <= kMostSpareRoom * bytes) {
    Item item = std::move(*best);
    idle_.erase(best);
    idle_bytes_ -= item.capacity;
    return item;
  }
  // A size that the first run did not need is likely to grow further, as a decoder's cache does.
  const size_t limit = model_->Memory()->GetQueue().GetDevice().Info().profile.max_allocation_bytes;
  const size_t capacity = has_taken_back_ && std::bit_ceil(bytes) <= limit ? std::bit_ceil(bytes) : bytes;
  return {writer, capacity, model_->Memory()->GetAllocator().Allocate(capacity, Allocator::Usage::kTransfer)};
}

void BufferPool::TakeBack(Item item) {
  constexpr size_t kAlwaysKeptBytes = 4 << 20;
  const auto lock = model_->LockQueue();
  has_taken_back_ = true;
  lent_bytes_ -= item.capacity;
  idle_bytes_ += item.capacity;
  idle_.push_front(std::move(item));
  for (; idle_bytes_ > most_lent_bytes_ + kAlwaysKeptBytes; idle_.pop_back())
    idle_bytes_ -= idle_.back().capacity;
}

}  // namespace clfuse::ort
