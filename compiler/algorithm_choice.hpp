#pragma once

#include "compiler/compile.hpp"
#include "compiler/passes/winograd.hpp"

namespace clfuse {

// The rules' answer, unless the chooser overrules it. Its trials are a plain convolution of the same sizes.
bool ChoosesWinograd(const WindowProduct& product, const DeviceProfile& device, ScheduleChooser* chooser);

}  // namespace clfuse
