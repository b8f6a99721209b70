#pragma once

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <armnn/Exceptions.hpp>
#include <armnn/Types.hpp>
#include <armnn/backends/ICustomAllocator.hpp>
#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

namespace clfuse {

// Page-aligned dma-bufs from a Linux dma-heap. As everywhere in Arm NN, a dma-buf is passed as a pointer to
// its `int` descriptor. Thread-safe.
class DmaHeapAllocator : public armnn::ICustomAllocator {
 public:
  // For a heap of protected memory, `source` is DmaBufProtected. Throws std::system_error if the heap cannot
  // be opened.
  explicit DmaHeapAllocator(const std::string& heap = "/dev/dma_heap/system",
                            armnn::MemorySource source = armnn::MemorySource::DmaBuf)
      : source_(source), heap_(open(heap.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (heap_ < 0)
      throw std::system_error(errno, std::generic_category(), "cannot open the dma-heap " + heap);
  }
  ~DmaHeapAllocator() override { close(heap_); }
  DmaHeapAllocator(const DmaHeapAllocator&) = delete;
  DmaHeapAllocator& operator=(const DmaHeapAllocator&) = delete;

  // Returns null, with the cause in errno, when the heap refuses.
  void* allocate(size_t bytes, size_t /*alignment*/) override {
    auto descriptor = std::make_unique<int>();
    dma_heap_allocation_data request{};
    request.len = bytes;
    request.fd_flags = O_RDWR | O_CLOEXEC;
    while (ioctl(heap_, DMA_HEAP_IOCTL_ALLOC, &request) != 0) {
      if (errno != EINTR) return nullptr;
    }
    *descriptor = static_cast<int>(request.fd);
    return descriptor.release();
  }

  void free(void* memory) override {
    const std::unique_ptr<int> descriptor(static_cast<int*>(memory));
    if (descriptor) close(*descriptor);
  }

  armnn::MemorySource GetMemorySourceType() override { return source_; }

 private:
  armnn::MemorySource source_;
  int heap_;
};

}  // namespace clfuse
