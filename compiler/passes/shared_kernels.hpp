#pragma once

#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// Sets Task::sizes_are_arguments where many tiny maps differ only in their sizes, as the parts of an uneven
// concatenation do. A kernel for each would take long to build, and save next to nothing when it runs.
void ShareKernelsOfTinyMaps(std::vector<Task>& tasks, const DeviceProfile& device);

}  // namespace clfuse
