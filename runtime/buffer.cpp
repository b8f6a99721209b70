#include "runtime/buffer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "runtime/opencl.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

std::atomic<uint64_t> last_buffer_serial = 0;

cl::Buffer CreateMemory(const Queue& queue, cl_mem_flags flags, size_t bytes) {
  // Without this flag PoCL allocates at the first use, and aborts the process if it cannot.
  if (queue.GetDevice().Info().type == "cpu") flags |= CL_MEM_ALLOC_HOST_PTR;
  cl_int status = CL_SUCCESS;
  cl::Buffer memory(queue.GetDevice().Context(), CL_MEM_READ_WRITE | flags, std::max<size_t>(bytes, 1),
                    nullptr, &status);
  if (status != CL_SUCCESS) FailOpenCl(status, fmt::format("allocating {} bytes", bytes));
  return memory;
}

// The address is good after the next wait.
void* EnqueueMap(Queue& queue, const cl::Buffer& memory, size_t bytes) {
  cl_int status = CL_SUCCESS;
  void* address =
      queue.Commands().enqueueMapBuffer(memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        std::max<size_t>(bytes, 1), nullptr, queue.NextEvent(), &status);
  Check(status, "mapping a buffer");
  return address;
}

// For shared memory. It is mapped between runs, and the maps are enqueued behind the kernels, so a run waits
// once.
class MappedBuffer : public DeviceBuffer {
 public:
  MappedBuffer(const std::shared_ptr<Queue>& queue, size_t bytes)
      : DeviceBuffer(queue, CreateMemory(*queue, CL_MEM_ALLOC_HOST_PTR, bytes), bytes), capacity_(bytes) {}

  ~MappedBuffer() override {
    if (address_ != nullptr) GetQueue().Commands().enqueueUnmapMemObject(Memory(), address_);
  }

  void BeginUse(DeviceAccess /*access*/) override {
    if (address_ == nullptr) return;
    Check(GetQueue().Commands().enqueueUnmapMemObject(Memory(), address_), "unmapping a buffer");
    address_ = nullptr;
  }

  void EndUse(DeviceAccess /*access*/) override { EnsureMapped(); }

  void* Map() override {
    EnsureMapped();
    GetQueue().Wait();
    return address_;
  }

 private:
  void EnsureMapped() {
    if (address_ == nullptr) address_ = EnqueueMap(GetQueue(), Memory(), capacity_);
  }

  size_t capacity_;
  void* address_ = nullptr;
};

// A large tensor travels in chunks, so that the host copies one while the bus carries another. A chunk must
// take the bus longer than its call takes the host.
size_t ChunkBytes(size_t bytes) {
  constexpr size_t kLeastBytes = 512 << 10;
  constexpr size_t kMostChunks = 8;
  constexpr size_t kPageBytes = 4096;
  return RoundUp(CeilDiv(bytes, std::clamp<size_t>(bytes / kLeastBytes, 1, kMostChunks)), kPageBytes);
}

// For a discrete GPU. The host sees pinned memory that stays mapped, and copies travel in the queue with the
// kernels.
class StagedBuffer : public DeviceBuffer {
 public:
  StagedBuffer(const std::shared_ptr<Queue>& queue, size_t bytes)
      : DeviceBuffer(queue, CreateMemory(*queue, 0, bytes), bytes),
        pinned_(CreateMemory(*queue, CL_MEM_ALLOC_HOST_PTR, bytes)),
        address_(static_cast<std::byte*>(EnqueueMap(*queue, pinned_, bytes))) {}

  ~StagedBuffer() override {
    GetQueue().Commands().enqueueUnmapMemObject(pinned_, address_);
    GetQueue().Drain();
  }

  void BeginUse(DeviceAccess access) override {
    // The host may have written whenever it has mapped.
    if (access != DeviceAccess::kWrite && stale_on_device_) {
      Write(0, address_, Bytes());
      stale_on_device_ = false;
    }
    if (access != DeviceAccess::kRead) stale_on_host_ = true;
  }

  // A tensor that the host did not look at last time only passes between subgraphs, and stays on the device.
  void EndUse(DeviceAccess access) override {
    if (access == DeviceAccess::kRead) return;
    stale_on_device_ = false;
    if (std::exchange(mapped_since_written_, false)) Download();
  }

  void* Map() override {
    Download();
    chunks_.clear();
    GetQueue().Wait();
    stale_on_device_ = mapped_since_written_ = true;
    return address_;
  }

  void CopyFrom(const void* data) override {
    stale_on_host_ = false;
    stale_on_device_ = true;
    for (size_t offset = 0; offset < Bytes(); offset += ChunkBytes(Bytes())) {
      const size_t bytes = std::min(ChunkBytes(Bytes()), Bytes() - offset);
      if (offset > 0) Check(GetQueue().Commands().flush(), "flushing");
      std::memcpy(address_ + offset, static_cast<const std::byte*>(data) + offset, bytes);
      Write(offset, address_ + offset, bytes);
    }
    stale_on_device_ = false;
  }

  void CopyTo(void* data) override {
    downloads_in_chunks_ = true;
    Download();
    size_t offset = 0;
    for (const cl::Event& chunk : std::exchange(chunks_, {})) {
      GetQueue().WaitUntil(chunk);
      std::memcpy(static_cast<std::byte*>(data) + offset, address_ + offset, ChunkBytes(Bytes()));
      offset += ChunkBytes(Bytes());
    }
    Map();
    std::memcpy(static_cast<std::byte*>(data) + offset, address_ + offset, Bytes() - offset);
  }

 private:
  void Download() {
    if (!stale_on_host_) return;
    const auto read = [&](size_t offset, size_t bytes, cl::Event* event) {
      Check(GetQueue().Commands().enqueueReadBuffer(Memory(), CL_FALSE, offset, bytes, address_ + offset,
                                                    nullptr, event),
            "downloading a tensor");
    };
    const size_t step = downloads_in_chunks_ ? ChunkBytes(Bytes()) : Bytes();
    size_t offset = 0;
    chunks_.clear();
    for (; offset + step < Bytes(); offset += step) {
      read(offset, step, &chunks_.emplace_back());
      if (cl::Event* const checked = GetQueue().NextEvent()) *checked = chunks_.back();
    }
    read(offset, Bytes() - offset, GetQueue().NextEvent());
    stale_on_host_ = false;
  }

  cl::Buffer pinned_;
  std::byte* address_;
  // Of the download that is under way, all but the last.
  std::vector<cl::Event> chunks_;
  bool downloads_in_chunks_ = false;
  bool stale_on_device_ = false;
  bool stale_on_host_ = false;
  bool mapped_since_written_ = true;
};

class DeviceAllocator : public Allocator {
 public:
  DeviceAllocator(std::shared_ptr<Queue> queue, bool mapped) : queue_(std::move(queue)), mapped_(mapped) {}

  std::unique_ptr<DeviceBuffer> Allocate(size_t bytes, Usage usage) override {
    if (usage == Usage::kDevice)
      return std::make_unique<DeviceBuffer>(queue_, CreateMemory(*queue_, 0, bytes), bytes);
    if (mapped_) return std::make_unique<MappedBuffer>(queue_, bytes);
    return std::make_unique<StagedBuffer>(queue_, bytes);
  }

 private:
  std::shared_ptr<Queue> queue_;
  bool mapped_;
};

}  // namespace

DeviceBuffer::DeviceBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory, size_t bytes)
    : queue_(std::move(queue)),
      memory_(std::make_unique<cl::Buffer>(std::move(memory))),
      bytes_(bytes),
      serial_(++last_buffer_serial) {}

DeviceBuffer::~DeviceBuffer() { queue_->Drain(); }

void DeviceBuffer::Write(size_t offset, const void* data, size_t bytes) {
  if (bytes == 0) return;
  Check(queue_->Commands().enqueueWriteBuffer(*memory_, CL_FALSE, offset, bytes, data, nullptr,
                                              queue_->NextEvent()),
        "uploading a tensor");
}

void* DeviceBuffer::Map() { Fail("the host cannot map memory that is only for the device"); }

void DeviceBuffer::CopyFrom(const void* data) {
  std::memcpy(Map(), data, bytes_);
  Unmap();
}

void DeviceBuffer::CopyTo(void* data) {
  std::memcpy(data, Map(), bytes_);
  Unmap();
}

std::unique_ptr<Allocator> MakeDeviceAllocator(std::shared_ptr<Queue> queue, const Options& options) {
  const bool mapped = options.transfer == Transfer::kAuto ? queue->GetDevice().Info().shares_host_memory
                                                          : options.transfer == Transfer::kMapped;
  return std::make_unique<DeviceAllocator>(std::move(queue), mapped);
}

}  // namespace clfuse
