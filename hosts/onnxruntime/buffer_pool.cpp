#include "hosts/onnxruntime/buffer_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/arithmetic.hpp"

namespace clfuse::ort {
namespace {

// Eight sizes for each doubling, so that a tensor that grows a little keeps its buffer.
size_t CapacityFor(size_t bytes) {
  constexpr size_t kLeastStep = 256;
  return RoundUp(std::max<size_t>(bytes, 1), std::max(std::bit_floor(bytes) / 8, kLeastStep));
}

}  // namespace

BufferPool::Loan::~Loan() { pool_->TakeBack({writer_, std::move(buffer_)}); }

void BufferPool::Loan::Read(void* to, size_t bytes) const {
  const auto lock = pool_->model_->LockQueue();
  std::memcpy(to, buffer_->Map(), bytes);
  buffer_->Unmap();
}

BufferPool::~BufferPool() {
  const auto lock = model_->LockQueue();
  idle_.clear();
}

std::shared_ptr<BufferPool::Loan> BufferPool::WithCopyOf(const void* data, size_t bytes) {
  const auto lock = model_->LockQueue();
  std::shared_ptr<Loan> loan = Lend(bytes, Writer::kHost);
  void* const contents = loan->Buffer()->Map();
  if (bytes > 0) std::memcpy(contents, data, bytes);
  loan->Buffer()->Unmap();
  return loan;
}

std::shared_ptr<BufferPool::Loan> BufferPool::Lend(size_t bytes, Writer writer) {
  const size_t capacity = CapacityFor(bytes);
  const auto lock = model_->LockQueue();
  const auto found = std::ranges::find_if(
      idle_, [&](const Idle& idle) { return idle.writer == writer && idle.buffer->Bytes() == capacity; });
  std::unique_ptr<DeviceBuffer> buffer;
  if (found == idle_.end()) {
    buffer = model_->Memory()->GetAllocator().Allocate(capacity, Allocator::Usage::kTransfer);
  } else {
    buffer = std::move(found->buffer);
    idle_.erase(found);
    idle_bytes_ -= capacity;
  }
  lent_bytes_ += capacity;
  most_lent_bytes_ = std::max(most_lent_bytes_, lent_bytes_);
  return std::make_shared<Loan>(shared_from_this(), writer, std::move(buffer));
}

void BufferPool::TakeBack(Idle returned) {
  constexpr size_t kAlwaysKeptBytes = 4 << 20;
  const auto lock = model_->LockQueue();
  lent_bytes_ -= returned.buffer->Bytes();
  idle_bytes_ += returned.buffer->Bytes();
  idle_.push_front(std::move(returned));
  for (; idle_bytes_ > most_lent_bytes_ + kAlwaysKeptBytes; idle_.pop_back())
    idle_bytes_ -= idle_.back().buffer->Bytes();
}

}  // namespace clfuse::ort
