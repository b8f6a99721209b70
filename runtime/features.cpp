#include "runtime/features.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace clfuse {

std::string_view NameOf(Feature feature) {
  constexpr std::array<std::string_view, kFeatures.size()> kNames{"dot",  "mma",   "shuffle",
                                                                  "half", "wgmma", "megakernel"};
  return kNames.at(static_cast<size_t>(feature));
}

bool Offers(const DeviceProfile& profile, Feature feature) {
  switch (feature) {
    case Feature::kDot:
      return profile.dot_product != DotProduct::kNone && profile.dot_product != DotProduct::kPortable;
    case Feature::kMma:
      return profile.has_matrix_instructions;
    case Feature::kShuffle:
      return profile.shuffle != Shuffle::kNone;
    case Feature::kWgmma:
      return profile.has_warpgroups;
    case Feature::kMegakernel:
      return profile.group_counter != GroupCounter::kNone;
    case Feature::kHalf:
      break;
  }
  return profile.has_half;
}

bool Uses(const Plan& plan, Feature feature) {
  switch (feature) {
    case Feature::kDot:
      return plan.uses_dot_product;
    case Feature::kMma:
      return plan.uses_matrix_instructions;
    case Feature::kShuffle:
      return plan.uses_shuffle;
    case Feature::kWgmma:
      return plan.uses_warpgroups;
    case Feature::kMegakernel:
      return plan.uses_megakernels;
    case Feature::kHalf:
      break;
  }
  return plan.uses_half;
}

bool IsDisabled(const Options& options, Feature feature) {
  return std::ranges::any_of(Split(options.disabled_features, ','),
                             [&](std::string_view word) { return word == "all" || word == NameOf(feature); });
}

void SwitchOff(DeviceProfile& profile, Feature feature) {
  if (feature == Feature::kDot) profile.dot_product = DotProduct::kNone;
  if (feature == Feature::kMma) profile.has_matrix_instructions = false;
  if (feature == Feature::kShuffle) profile.shuffle = Shuffle::kNone;
  if (feature == Feature::kHalf) profile.has_half = false;
  if (feature == Feature::kWgmma) profile.has_warpgroups = false;
  if (feature == Feature::kMegakernel) profile.group_counter = GroupCounter::kNone;
}

}  // namespace clfuse
