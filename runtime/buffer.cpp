#include "runtime/buffer.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/opencl.hpp"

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
      : DeviceBuffer(queue, CreateMemory(*queue, CL_MEM_ALLOC_HOST_PTR, bytes), bytes) {}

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
    if (address_ == nullptr) address_ = EnqueueMap(GetQueue(), Memory(), Bytes());
  }

  void* address_ = nullptr;
};

// For a discrete GPU. The host sees pinned memory that stays mapped, and copies travel in the queue with the
// kernels.
class StagedBuffer : public DeviceBuffer {
 public:
  StagedBuffer(const std::shared_ptr<Queue>& queue, size_t bytes)
      : DeviceBuffer(queue, CreateMemory(*queue, 0, bytes), bytes),
        pinned_(CreateMemory(*queue, CL_MEM_ALLOC_HOST_PTR, bytes)),
        address_(EnqueueMap(*queue, pinned_, bytes)) {}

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
    GetQueue().Wait();
    stale_on_device_ = mapped_since_written_ = true;
    return address_;
  }

 private:
  void Download() {
    if (!stale_on_host_) return;
    Check(GetQueue().Commands().enqueueReadBuffer(Memory(), CL_FALSE, 0, Bytes(), address_, nullptr,
                                                  GetQueue().NextEvent()),
          "downloading a tensor");
    stale_on_host_ = false;
  }

  cl::Buffer pinned_;
  void* address_;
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

std::unique_ptr<Allocator> MakeDeviceAllocator(std::shared_ptr<Queue> queue, const Options& options) {
  const bool mapped = options.transfer == Transfer::kAuto ? queue->GetDevice().Info().shares_host_memory
                                                          : options.transfer == Transfer::kMapped;
  return std::make_unique<DeviceAllocator>(std::move(queue), mapped);
}

}  // namespace clfuse
