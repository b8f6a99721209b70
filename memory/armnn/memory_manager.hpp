#pragma once

#include <armnn/Exceptions.hpp>
#include <armnn/Types.hpp>
#include <armnn/backends/ICustomAllocator.hpp>
#include <armnn/backends/IMemoryManager.hpp>
#include <memory>

#include "memory/model_memory.hpp"

namespace clfuse {

// Whether it is Malloc, DmaBuf or DmaBufProtected.
bool IsKnown(armnn::MemorySource source);
// Throws for any other.
MemorySource FromArmNN(armnn::MemorySource source);

// `allocator` may be null, and the sources Undefined. Throws for an unknown source.
MemoryRequest MakeMemoryRequest(const std::shared_ptr<armnn::ICustomAllocator>& allocator,
                                armnn::MemorySource inputs, armnn::MemorySource outputs);

// Keeps a network's memory from load to unload. The host calls Acquire and Release whenever a thread turns
// from one network to another, which is too often to give memory back and bind every kernel again.
class MemoryManager : public armnn::IMemoryManager {
 public:
  explicit MemoryManager(std::shared_ptr<ModelMemory> memory) : memory_(std::move(memory)) {}

  void Acquire() override {}
  void Release() override {}

 private:
  std::shared_ptr<ModelMemory> memory_;
};

}  // namespace clfuse
