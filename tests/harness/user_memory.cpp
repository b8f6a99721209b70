#include "tests/harness/user_memory.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/mman.h>

#include <algorithm>
#include <clfuse/dma_heap_allocator.hpp>
#include <filesystem>

#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse::test {
namespace {

size_t PageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

int NewMemfd(size_t bytes) {
  const int memfd = memfd_create("test pages", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (ftruncate(memfd, static_cast<off_t>(bytes)) != 0) Fail("cannot make a memfd");
  return memfd;
}

int NewDmaBuf(size_t bytes) {
  if (access("/dev/dma_heap/system", R_OK) == 0) {
    DmaHeapAllocator heap;
    void* const buffer = heap.allocate(bytes, 0);
    if (buffer == nullptr) Fail("the dma-heap is out of memory");
    const int descriptor = dup(*static_cast<int*>(buffer));
    heap.free(buffer);
    return descriptor;
  }
  const int memfd = NewMemfd(bytes);
  const int device = open("/dev/udmabuf", O_RDWR | O_CLOEXEC);
  if (device < 0) return memfd;
  fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK);
  udmabuf_create request{static_cast<uint32_t>(memfd), UDMABUF_FLAGS_CLOEXEC, 0, bytes};
  const int descriptor = ioctl(device, UDMABUF_CREATE, &request);
  close(device);
  if (descriptor < 0) return memfd;
  close(memfd);
  return descriptor;
}

}  // namespace

Pages::Pages(armnn::MemorySource source, size_t bytes) : bytes_(RoundUp(bytes, PageBytes())) {
  const bool is_protected = source == armnn::MemorySource::DmaBufProtected;
  if (source != armnn::MemorySource::Malloc)
    descriptor_ = is_protected ? NewMemfd(bytes_) : NewDmaBuf(bytes_);
  void* const range = mmap(nullptr, bytes_ + PageBytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int sharing = descriptor_ >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  if (range == MAP_FAILED ||
      mmap(range, bytes_, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, descriptor_, 0) != range) {
    Fail("cannot map {} bytes", bytes_);
  }
  begin_ = static_cast<std::byte*>(range);
  std::fill(Begin(), End(), std::byte{0xff});
  if (is_protected) {
    const int write_only = open(fmt::format("/proc/self/fd/{}", descriptor_).c_str(), O_WRONLY | O_CLOEXEC);
    close(std::exchange(descriptor_, write_only));
  }
}

Pages::~Pages() {
  munmap(begin_, bytes_ + PageBytes());
  if (descriptor_ >= 0) CHECK_MESSAGE(close(descriptor_) == 0, "the application's descriptor was closed");
}

void Pages::Write(const Data& data, size_t offset) { std::ranges::copy(data.bytes, begin_ + offset); }

Data Pages::Read(const armnn::TensorInfo& info, size_t offset) const {
  return {info, {begin_ + offset, begin_ + offset + info.GetNumBytes()}};
}

void* CountingAllocator::allocate(size_t bytes, size_t /*alignment*/) {
  if (allocations++ == failing) return nullptr;
  auto pages = std::make_unique<Pages>(source, bytes);
  void* const handle = pages->Handle();
  live_bytes += pages->End() - pages->Begin();
  live[handle] = std::move(pages);
  return handle;
}

void CountingAllocator::free(void* memory) {
  const auto node = live.extract(memory);
  CHECK_MESSAGE(!node.empty(), "freed twice, or never allocated");
  if (node) live_bytes -= node.mapped()->End() - node.mapped()->Begin();
}

size_t OpenDescriptors() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

}  // namespace clfuse::test
