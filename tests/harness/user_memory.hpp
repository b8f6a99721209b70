#pragma once

#include <armnn/Exceptions.hpp>
#include <armnn/Types.hpp>
#include <armnn/backends/ICustomAllocator.hpp>
#include <cstdint>
#include <map>
#include <memory>

#include "tests/harness/data.hpp"

namespace clfuse::test {

// Whole pages as an application would own them, with all bits set at first. A dma-buf is a real one where the
// system has a dma-heap or udmabuf, and else a memfd. A protected one is a write-only descriptor, which
// cannot be mapped, and which the test driver treats as protected.
class Pages {
 public:
  Pages(armnn::MemorySource source, size_t bytes);
  // With `data` at the start.
  Pages(armnn::MemorySource source, const Data& data) : Pages(source, data.bytes.size()) { Write(data); }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  // What Arm NN is given: the address, or a pointer to the descriptor.
  void* Handle() { return descriptor_ >= 0 ? static_cast<void*>(&descriptor_) : begin_; }
  int Descriptor() const { return descriptor_; }
  // The test's own view, also of protected memory. Touching the page at End() crashes.
  std::byte* Begin() const { return begin_; }
  std::byte* End() const { return begin_ + bytes_; }

  void Write(const Data& data, size_t offset = 0);
  Data Read(const armnn::TensorInfo& info, size_t offset = 0) const;

 private:
  size_t bytes_;
  int descriptor_ = -1;
  std::byte* begin_ = nullptr;
};

// Unmaps what it is given back, so a use after that crashes.
struct CountingAllocator : armnn::ICustomAllocator {
  explicit CountingAllocator(armnn::MemorySource kind) : source(kind) {}

  void* allocate(size_t bytes, size_t alignment) override;
  // Fails the test for anything but a live allocation.
  void free(void* memory) override;
  armnn::MemorySource GetMemorySourceType() override { return source; }

  armnn::MemorySource source;
  // The allocation, counted from 0, that gives null.
  size_t failing = SIZE_MAX;
  size_t allocations = 0;
  size_t live_bytes = 0;
  std::map<void*, std::unique_ptr<Pages>> live;
};

size_t OpenDescriptors();

}  // namespace clfuse::test
