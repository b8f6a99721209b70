#pragma once

#include <memory>

#include "runtime/device.hpp"
#include "support/options.hpp"

namespace cl {
class CommandQueue;
}

namespace clfuse {

// The in-order queue of one network, which its executables and buffers share. For one thread at a time.
class Queue {
 public:
  // Follows QueuePriority and KernelProfilingEnabled.
  Queue(std::shared_ptr<Device> device, const Options& options);
  ~Queue();

  const Device& GetDevice() const { return *device_; }

  // For adding a command, which the next Wait waits for.
  const cl::CommandQueue& Commands() {
    busy_ = true;
    return *queue_;
  }

  // Returns when every command has finished. An idle queue costs no OpenCL call.
  void Wait();
  // Wait for destructors and failures, which have no one to tell of another error.
  void Drain() noexcept;

 private:
  std::shared_ptr<Device> device_;
  std::unique_ptr<cl::CommandQueue> queue_;
  bool busy_ = false;
};

}  // namespace clfuse
