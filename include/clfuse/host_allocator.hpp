#pragma once

#include <unistd.h>

#include <algorithm>
#include <armnn/Exceptions.hpp>
#include <armnn/Types.hpp>
#include <armnn/backends/ICustomAllocator.hpp>
#include <cstdlib>

namespace clfuse {

// Ordinary memory in whole pages, which every route can import. Thread-safe.
class HostAllocator : public armnn::ICustomAllocator {
 public:
  // `alignment` is zero or a power of two. Returns null when out of memory.
  void* allocate(size_t bytes, size_t alignment) override {
    const size_t step = std::max(alignment, static_cast<size_t>(sysconf(_SC_PAGESIZE)));
    const size_t rounded = (std::max<size_t>(bytes, 1) + step - 1) / step * step;
    void* memory = nullptr;
    return rounded >= bytes && posix_memalign(&memory, step, rounded) == 0 ? memory : nullptr;
  }

  void free(void* memory) override { std::free(memory); }

  armnn::MemorySource GetMemorySourceType() override { return armnn::MemorySource::Malloc; }

  void* GetMemoryRegionAtOffset(void* memory, size_t offset, size_t /*alignment*/) override {
    return static_cast<char*>(memory) + offset;
  }
};

}  // namespace clfuse
