#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/queue.hpp"

namespace cl {
class Buffer;
}

namespace clfuse {

// What the kernels of a run do with a buffer. After kWrite, only what they wrote is defined.
enum class DeviceAccess : uint8_t { kRead, kWrite, kReadWrite };

// Memory that kernels can use, tied to one queue. Subclasses say how it passes between the host and the
// device:
//
//   Map, Unmap          the host fills an input
//   BeginUse            of every buffer of the run
//   kernels
//   EndUse              of every buffer of the run
//   Map, Unmap          the host reads an output: the one wait
//
// A buffer may be an output of one run and an input of the next, and the host may write it whenever it maps
// it. One buffer may fill several slots of a run, so BeginUse and EndUse may each come several times in a
// row. After a failure any call may follow any other.
class DeviceBuffer {
 public:
  DeviceBuffer(std::shared_ptr<Queue> queue, cl::Buffer memory, size_t bytes);
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  // Waits for the device. A subclass that gives memory back must do so itself first: see Queue::Drain.
  virtual ~DeviceBuffer();

  const cl::Buffer& Memory() const { return *memory_; }
  // The byte of Memory at which the contents start.
  virtual size_t Start() const { return 0; }
  size_t Bytes() const { return bytes_; }
  // For a buffer of MakeDeviceAllocator's that serves tensors of many sizes: Bytes, which is what travels,
  // becomes any count up to that which it was made with. The queue must have waited since its last use.
  void Resize(size_t bytes) { bytes_ = bytes; }
  const std::shared_ptr<Queue>& SharedQueue() const { return queue_; }
  // Never 0 and never used again, unlike an address: kernel arguments are set when it changes.
  uint64_t Serial() const { return serial_; }

  // These only enqueue, and must neither wait nor allocate.
  virtual void BeginUse(DeviceAccess /*access*/) {}
  virtual void EndUse(DeviceAccess /*access*/) {}

  // Between BeginUse and EndUse: puts `data` there for the kernels that follow. It must live until the next
  // wait.
  virtual void Write(size_t offset, const void* data, size_t bytes);

  // Waits for the device, and gives the contents to read or write until Unmap. Throws if the host has no
  // access.
  virtual void* Map();
  virtual void Unmap() {}

  // Map, a copy of all Bytes, and Unmap; but a buffer that is itself copied may overlap the two. For CopyFrom
  // the queue must have waited since the buffer was made or last used.
  virtual void CopyFrom(const void* data);
  virtual void CopyTo(void* data);

 protected:
  Queue& GetQueue() const { return *queue_; }

 private:
  std::shared_ptr<Queue> queue_;
  std::unique_ptr<cl::Buffer> memory_;
  size_t bytes_;
  uint64_t serial_;
};

// Where a network's memory comes from.
class Allocator {
 public:
  enum class Usage : uint8_t {
    // Weights and arenas: never mapped. Starts on a multiple of kBlockAlignment.
    kDevice,
    // Inputs and outputs, which the host maps.
    kTransfer,
  };

  virtual ~Allocator() = default;
  // The buffer may outlive the allocator.
  virtual std::unique_ptr<DeviceBuffer> Allocate(size_t bytes, Usage usage) = 0;
};

// The driver's own memory. Follows the option Transfer.
std::unique_ptr<Allocator> MakeDeviceAllocator(std::shared_ptr<Queue> queue, const Options& options);

}  // namespace clfuse
