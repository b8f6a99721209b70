#pragma once

#include <map>
#include <memory>
#include <string>

#include "compiler/device_profile.hpp"
#include "runtime/device.hpp"
#include "runtime/features.hpp"
#include "runtime/program_cache.hpp"

namespace clfuse {

// A device's profile, which loses each optional feature that does not build, run, or give the interpreter's
// answer to a small problem. A feature is tried once for a device and driver: the process and the cache
// remember the verdict. For one thread at a time.
class ProbedProfile {
 public:
  // Follows the option DisabledFeatures. It tries nothing yet.
  ProbedProfile(std::shared_ptr<Device> device, const DeviceProfile& claimed, ProgramCache& cache,
                const Options& options = {});

  const DeviceProfile& Profile() const { return profile_; }

  // Tries the features that `plan` uses. If one fails it returns false, and the graph needs compiling again.
  bool Confirm(const Plan& plan);
  void ConfirmAll();

  // For each claimed feature by name: "untried", "works", "fails" or "disabled".
  std::map<std::string, std::string> States() const;

 private:
  enum class State : uint8_t { kUntried, kWorks, kFails, kDisabled };

  bool Confirm(Feature feature);

  std::shared_ptr<Device> device_;
  DeviceProfile profile_;
  ProgramCache& cache_;
  std::map<Feature, State> states_;
};

// `profile` with all of its features tried.
DeviceProfile ProbeInstructions(const std::shared_ptr<Device>& device, const DeviceProfile& profile,
                                ProgramCache& cache);

}  // namespace clfuse
