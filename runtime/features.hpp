#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "compiler/device_profile.hpp"
#include "compiler/plan.hpp"
#include "support/options.hpp"

namespace clfuse {

// What kernels may use beyond OpenCL C 1.2. Each is probed before its first use, and can be switched off.
enum class Feature : uint8_t { kDot, kMma, kShuffle, kHalf, kWgmma, kMegakernel };
inline constexpr std::array kFeatures{Feature::kDot,  Feature::kMma,   Feature::kShuffle,
                                      Feature::kHalf, Feature::kWgmma, Feature::kMegakernel};

// Its word in the option DisabledFeatures.
std::string_view NameOf(Feature feature);

bool Offers(const DeviceProfile& profile, Feature feature);
bool Uses(const Plan& plan, Feature feature);
bool IsDisabled(const Options& options, Feature feature);
void SwitchOff(DeviceProfile& profile, Feature feature);

}  // namespace clfuse
