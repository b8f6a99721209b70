#pragma once

#include "compiler/codegen/megakernel.hpp"
#include "compiler/device_profile.hpp"

namespace clfuse {

// The host takes longer to issue a short launch than the device takes to run it, so several go into one
// megakernel where the device allows. Returns how many of `launches` each new launch takes, in order.
std::vector<size_t> PlanMegakernels(std::span<const RoutineLaunch> launches, const DeviceProfile& device);

}  // namespace clfuse
