// Runs a network on a ring of dma-buf frames, as a camera would deliver them, without copying a frame.
//
//   frame_ring PLUGIN_FOLDER
#include <linux/dma-buf.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <clfuse/dma_heap_allocator.hpp>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "network.hpp"

namespace {

constexpr size_t kBytes = example::kPixels * sizeof(float);

// A camera would own the frames. Here they come from the system's dma-heap, or are memfds where it has none.
int NewDescriptor() {
  if (access("/dev/dma_heap/system", R_OK) != 0) {
    const int descriptor = memfd_create("frame", MFD_CLOEXEC);
    return ftruncate(descriptor, kBytes) == 0 ? descriptor : -1;
  }
  clfuse::DmaHeapAllocator heap;
  void* const buffer = heap.allocate(kBytes, 0);
  const int descriptor = buffer != nullptr ? dup(*static_cast<int*>(buffer)) : -1;
  heap.free(buffer);
  return descriptor;
}

struct Frame {
  Frame() {
    if (pixels == MAP_FAILED) throw std::runtime_error("cannot allocate a frame");
  }
  ~Frame() {
    munmap(pixels, kBytes);
    close(descriptor);
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  // The CPU must announce its accesses to a dma-buf.
  void Access(auto use) {
    dma_buf_sync sync{DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW};
    ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &sync);
    use(static_cast<float*>(pixels));
    sync.flags = DMA_BUF_SYNC_END | DMA_BUF_SYNC_RW;
    ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &sync);
  }

  int descriptor = NewDescriptor();
  void* pixels = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: frame_ring PLUGIN_FOLDER");
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = std::filesystem::absolute(argv[1]);
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);
  const armnn::NetworkId id = example::LoadBlur(*runtime, armnn::MemorySource::DmaBuf);

  std::array<Frame, 3> ring;
  Frame result;
  for (size_t number = 0; number < 8; ++number) {
    Frame& frame = ring[number % ring.size()];
    const auto brightness = static_cast<float>(10 * number);
    frame.Access([&](float* pixels) { std::fill_n(pixels, example::kPixels, brightness); });

    // In place of a tensor's data, Arm NN takes a pointer to the descriptor.
    example::Run(*runtime, id, &frame.descriptor, &result.descriptor);

    float centre = 0;
    result.Access([&](const float* pixels) { centre = pixels[(example::kPixels + example::kSide) / 2]; });
    std::printf("frame %zu: %g blurs to %g\n", number, brightness, centre);
    if (!(std::abs(centre - brightness) < 1e-3)) return 1;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
