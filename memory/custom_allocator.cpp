#include "memory/custom_allocator.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "compiler/plan.hpp"
#include "support/arithmetic.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

// Networks may load on several threads, and Arm NN does not ask allocators to be thread-safe.
std::mutex allocator_mutex;

}  // namespace

CustomAllocator::CustomAllocator(std::shared_ptr<armnn::ICustomAllocator> allocator, Importer& importer)
    : allocator_(std::move(allocator)), source_(allocator_->GetMemorySourceType()), importer_(importer) {}

std::shared_ptr<void> CustomAllocator::Draw(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  try {
    const std::lock_guard lock(allocator_mutex);
    memory = allocator_->allocate(bytes, alignment);
  } catch (const std::exception& error) {
    Fail("the custom allocator failed to give {} bytes: {}", bytes, error.what());
  }
  if (memory == nullptr) Fail("the custom allocator failed to give {} bytes", bytes);
  return {memory, [allocator = allocator_](void* drawn) {
            try {
              const std::lock_guard lock(allocator_mutex);
              allocator->free(drawn);
            } catch (const std::exception& error) {
              Warn("the custom allocator failed to take memory back: {}", error.what());
            }
          }};
}

std::unique_ptr<DeviceBuffer> CustomAllocator::Allocate(size_t bytes, Usage usage) {
  // Whole pages, so that no two imports share one.
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t drawn_bytes = RoundUp(std::max<size_t>(bytes, 1), page);
  const std::shared_ptr<void> drawn = Draw(drawn_bytes, page);
  if (source_ == MemorySource::Malloc && reinterpret_cast<uintptr_t>(drawn.get()) % kBlockAlignment != 0) {
    Fail("the custom allocator was asked for an alignment of {} and gave the address {}", page, drawn.get());
  }
  const auto memory = std::make_shared<UserMemory>(drawn.get(), source_, drawn_bytes, drawn);
  if (!memory->IsWritable()) Fail("the custom allocator gave a read-only dma-buf");
  if (usage == Usage::kDevice) return importer_.ImportBlock(memory);

  std::unique_ptr<DeviceBuffer> buffer = importer_.ImportTensor(memory, DeviceAccess::kWrite);
  if (!buffer) importer_.Stage(memory, buffer);
  return buffer;
}

}  // namespace clfuse
