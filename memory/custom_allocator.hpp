#pragma once

#include <armnn/Exceptions.hpp>
#include <armnn/Types.hpp>
#include <armnn/backends/ICustomAllocator.hpp>
#include <memory>

#include "memory/importer.hpp"

namespace clfuse {

// Draws every buffer from the application's allocator, and returns each once the device has finished with it.
class CustomAllocator : public Allocator {
 public:
  // `importer` must outlive it.
  CustomAllocator(std::shared_ptr<armnn::ICustomAllocator> allocator, Importer& importer);

  std::unique_ptr<DeviceBuffer> Allocate(size_t bytes, Usage usage) override;

 private:
  std::shared_ptr<void> Draw(size_t bytes, size_t alignment);

  std::shared_ptr<armnn::ICustomAllocator> allocator_;
  MemorySource source_;
  Importer& importer_;
};

}  // namespace clfuse
