#pragma once

#include <memory>

#include "compiler/device_profile.hpp"
#include "compiler/plan.hpp"
#include "runtime/programs.hpp"
#include "runtime/queue.hpp"

namespace clfuse {

// Runs a small product with each optional instruction that `plan` uses, and checks the answer against the
// host's. Takes those that do not build, run or agree out of `profile`, and then returns false.
bool ConfirmFeatures(const Plan& plan, DeviceProfile& profile, Programs& programs,
                     const std::shared_ptr<Queue>& queue);

}  // namespace clfuse
