#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/device_profile.hpp"
#include "support/error.hpp"
#include "support/options.hpp"

struct _cl_device_id;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming): OpenCL's name.

namespace clfuse {

// What a driver says of one device.
struct DeviceInfo {
  _cl_device_id* id = nullptr;
  // Its place in ListDevices(), across all platforms.
  size_t index = 0;
  std::string name;
  std::string vendor;
  // "gpu", "cpu" or "accelerator".
  std::string type;
  std::string version;
  std::string driver_version;
  std::string platform;
  std::string platform_version;
  std::vector<std::string> extensions;
  uint64_t memory_bytes = 0;
  bool shares_host_memory = false;
  // Whether clFinish fails after a command has. OpenCL promises that only of the command's event.
  bool wait_reports_failures = false;
  DeviceProfile profile;
  // Why it cannot be used, or "".
  std::string defect;

  bool Has(std::string_view extension) const;
};

// There is nothing to run on. The message says what to do.
class NoDevice : public Error {
 public:
  // The first step of the set-up that is broken.
  enum class Step : uint8_t { kLoader, kDriver, kDevice, kSelection };

  NoDevice(Step step, const std::string& message) : Error(message), step_(step) {}
  Step BrokenStep() const { return step_; }

 private:
  Step step_;
};

// Every device of every platform, and at least one. Throws NoDevice. The first call that succeeds settles
// which OpenCL library the process uses, by the options OpenClLibrary and Device.
std::vector<DeviceInfo> ListDevices(const Options& options = {});

// Follows the option Device, and prefers a GPU among those that match. Throws NoDevice, listing what exists.
const DeviceInfo& SelectDevice(std::span<const DeviceInfo> devices, std::string_view selector);

// A typical device of the named family, within the limits of `real`. "auto" gives `real`.
DeviceProfile ProfileAs(const DeviceProfile& real, std::string_view family);

}  // namespace clfuse
