#pragma once

#include <memory>

#include "runtime/executable.hpp"

namespace clfuse {

// Keeps a GPU busy for about a millisecond, while the host queues the launches that are to be timed. A GPU
// that waits for the host counts that wait into a kernel's time: on NVIDIA, a kernel of 5 microseconds shows
// as 10.
class SpinKernel {
 public:
  SpinKernel(const std::shared_ptr<Device>& device, const std::shared_ptr<Queue>& queue,
             Allocator& allocator);

  void Enqueue();

 private:
  // Null on a CPU, and where the host's clock would count it.
  std::unique_ptr<Executable> spinner_;
};

}  // namespace clfuse
