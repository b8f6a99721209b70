#pragma once

#include <functional>
#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// Where small products alone read a norm or the like, row by row, each of their work-groups computes its own
// rows of it first. That saves the launch. `is_schedulable` has the last word on each product.
void FoldIntoPrologues(std::vector<Task>& tasks, const Buffers& buffers, const DeviceProfile& device,
                       const std::function<bool(const Task&)>& is_schedulable);

// The local memory that a prologue's results take for each row, and the most that they may take in all.
int64_t PrologueRowBytes(const Task& task, const Buffers& buffers);
inline int64_t MostPrologueBytes(const DeviceProfile& device) {
  return static_cast<int64_t>(device.local_memory_bytes) * 9 / 16;
}

}  // namespace clfuse
