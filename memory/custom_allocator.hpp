#pragma once

#include <functional>
#include <memory>

#include "memory/importer.hpp"

namespace clfuse {

// The application's own source of memory. Its calls never overlap.
struct UserAllocator {
  MemorySource source = MemorySource::kHost;
  // Gives the data, or a pointer to a dma-buf's descriptor. On failure it returns null or throws.
  std::function<void*(size_t bytes, size_t alignment)> allocate;
  std::function<void(void* memory)> free;
};

// Draws every buffer from the application's allocator, and returns each once the device has finished with it.
class CustomAllocator : public Allocator {
 public:
  // `importer` must outlive it.
  CustomAllocator(UserAllocator allocator, Importer& importer)
      : allocator_(std::move(allocator)), importer_(importer) {}

  std::unique_ptr<DeviceBuffer> Allocate(size_t bytes, Usage usage) override;

 private:
  std::shared_ptr<void> Draw(size_t bytes, size_t alignment);

  UserAllocator allocator_;
  Importer& importer_;
};

}  // namespace clfuse
