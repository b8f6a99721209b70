#include "memory/custom_allocator.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "compiler/plan.hpp"
#include "support/arithmetic.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

// Models may load on several threads, and share an allocator that need not be thread-safe.
std::mutex allocator_mutex;

}  // namespace

std::shared_ptr<void> CustomAllocator::Draw(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  try {
    const std::lock_guard lock(allocator_mutex);
    memory = allocator_.allocate(bytes, alignment);
  } catch (const std::exception& error) {
    Fail("the custom allocator failed to give {} bytes: {}", bytes, error.what());
  }
  if (memory == nullptr) Fail("the custom allocator failed to give {} bytes", bytes);
  return {memory, [give_back = allocator_.free](void* drawn) {
            try {
              const std::lock_guard lock(allocator_mutex);
              give_back(drawn);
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
  if (allocator_.source == MemorySource::kHost &&
      reinterpret_cast<uintptr_t>(drawn.get()) % kBlockAlignment != 0) {
    Fail("the custom allocator was asked for an alignment of {} and gave the address {}", page, drawn.get());
  }
  const auto memory = std::make_shared<UserMemory>(drawn.get(), allocator_.source, drawn_bytes, drawn);
  if (!memory->IsWritable()) Fail("the custom allocator gave a read-only dma-buf");
  if (usage == Usage::kDevice) return importer_.ImportBlock(memory);

  std::unique_ptr<DeviceBuffer> buffer = importer_.ImportTensor(memory, DeviceAccess::kWrite);
  if (!buffer) importer_.Stage(memory, buffer);
  return buffer;
}

}  // namespace clfuse
