#pragma once

#include <map>
#include <vector>

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/plan.hpp"

namespace clfuse {

struct BufferUses {
  std::vector<int> inputs;
  std::vector<int> outputs;
  // The buffers of each launch.
  std::vector<std::vector<int>> prepare;
  std::vector<std::vector<int>> run;
};

// Sets the plan's blocks, inputs, outputs, uploads and arena sizes, and returns where each buffer lies.
std::map<int, Location> PlaceInBlocks(const Buffers& buffers, const BufferUses& uses,
                                      const DeviceProfile& device, Plan& plan);

}  // namespace clfuse
