#pragma once

#include <map>
#include <vector>

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/plan.hpp"

namespace clfuse {

struct BufferUses {
  std::vector<int> inputs;
  std::vector<int> outputs;
  // The kernel of each launch.
  std::vector<const KernelWriter*> prepare;
  std::vector<const KernelWriter*> run;
};

// Launches of the prepare phase that share results, and so run together or not at all.
struct PrepareJob {
  // Into BufferUses::prepare.
  std::vector<size_t> launches{};
  // Of all buffers that they use.
  std::map<int, Location> locations{};
  // The first element and the count, if its one launch gets only a window of a constant.
  std::optional<std::pair<int64_t, int64_t>> window{};
};

struct Placement {
  // Of all buffers of the run phase.
  std::map<int, Location> locations;
  // Leaves out the launches that would compute a second copy of something.
  std::vector<PrepareJob> jobs;
};

// Sets the plan's blocks, inputs, outputs, uploads and arena sizes.
Placement PlaceInBlocks(const Buffers& buffers, const BufferUses& uses, const DeviceProfile& device,
                        Plan& plan);

// The bytes of a buffer. Throws Unsupported if no block can hold it.
size_t CheckedBytes(const Buffer& buffer, const DeviceProfile& device);

// Kernels take offsets as uints.
inline size_t MaxBlockBytes(const DeviceProfile& device) {
  return std::min<size_t>(device.max_allocation_bytes, UINT32_MAX);
}

}  // namespace clfuse
