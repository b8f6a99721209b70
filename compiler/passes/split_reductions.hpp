#pragma once

#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// A reduction that is very long, or has too few results to occupy the device, becomes two: partial results,
// and their total.
void SplitLongReductions(std::vector<Stage>& stages, Buffers& buffers, const DeviceProfile& device);

}  // namespace clfuse
