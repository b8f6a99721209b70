#pragma once

#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "compiler/schedule/launches.hpp"

namespace clfuse {

// The graph's side of a plan: its inputs and outputs as buffers, and the names of its layers.
struct Interface {
  std::vector<int> inputs;
  std::vector<int> outputs;
  const std::vector<std::string>& layers;
};

// A CPU takes longer to convert a lone half than to multiply it, so there auxiliary halves are held in
// floats. Their values stay halves. Assemble does this.
void WidenHalves(Buffers& buffers, const DeviceProfile& device);

// Generates the kernels, and gives every buffer that they use its place.
Plan Assemble(const std::vector<TaskGroup>& launches, Buffers buffers, const Interface& interface,
              const DeviceProfile& profile, bool fast_math);

}  // namespace clfuse
