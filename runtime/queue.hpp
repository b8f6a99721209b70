#pragma once

#include <memory>
#include <vector>

#include "runtime/device.hpp"
#include "support/options.hpp"

namespace cl {
class CommandQueue;
class Event;
}  // namespace cl

namespace clfuse {

// The in-order queue of one network, which its executables and buffers share. For one thread at a time.
class Queue {
 public:
  // Follows QueuePriority and KernelProfilingEnabled.
  Queue(std::shared_ptr<Device> device, const Options& options);
  ~Queue();

  const Device& GetDevice() const { return *device_; }
  // Whether its events have times. Some drivers have no clock, whatever KernelProfilingEnabled says.
  bool Profiles() const { return profiles_; }

  // For adding a command, which the next Wait waits for.
  const cl::CommandQueue& Commands() {
    busy_ = true;
    return *queue_;
  }

  // Where a command is to put its event, so that the next Wait learns whether it succeeded. Good until the
  // next call. Null if the wait itself would tell.
  cl::Event* NextEvent();

  // Returns when every command has finished, and throws if one has failed. An idle queue costs no OpenCL
  // call.
  void Wait();
  // The same, as far as the command whose event this is.
  void WaitUntil(const cl::Event& milestone);
  // Wait for destructors and failures, which have no one to tell of another error.
  void Drain() noexcept;

 private:
  std::shared_ptr<Device> device_;
  std::unique_ptr<cl::CommandQueue> queue_;
  std::vector<cl::Event> unchecked_events_;
  bool profiles_;
  bool busy_ = false;
};

}  // namespace clfuse
