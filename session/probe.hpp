#pragma once

#include <memory>

#include "compiler/device_profile.hpp"
#include "runtime/device.hpp"
#include "runtime/program_cache.hpp"

namespace clfuse {

// `profile` without those optional instructions that do not build, run, or give the host's answer to a small
// product. Each is tried once for a device and driver: the process and `cache` remember the verdict.
// Thread-safe.
DeviceProfile ProbeInstructions(const std::shared_ptr<Device>& device, DeviceProfile profile,
                                ProgramCache& cache);

}  // namespace clfuse
