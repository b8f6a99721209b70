#pragma once

#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/program.hpp"

namespace clfuse {

// A long reduction with too few results to occupy the device becomes two: partial results, and their total.
void SplitLongReductions(std::vector<Stage>& stages, Buffers& buffers, const DeviceProfile& device);

}  // namespace clfuse
