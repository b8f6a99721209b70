#pragma once

#include <armnn/backends/IMemoryManager.hpp>
#include <memory>

#include "runtime/buffer.hpp"

namespace clfuse {

// The source of one network's memory. Its tensor handles share it, since the host destroys it before them.
class MemoryManager : public armnn::IMemoryManager {
 public:
  MemoryManager(std::shared_ptr<Queue> queue, const Options& options)
      : allocator_(MakeDeviceAllocator(std::move(queue), options)) {}

  Allocator& GetAllocator() { return *allocator_; }

  // The host calls these whenever a thread turns from one network to another, which is too often to give
  // memory back and bind every kernel again. It is held from load to unload.
  void Acquire() override {}
  void Release() override {}

 private:
  std::unique_ptr<Allocator> allocator_;
};

}  // namespace clfuse
