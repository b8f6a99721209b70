#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/report.hpp"
#include "support/options.hpp"

namespace clfuse {

// The device that a host runs on, or why it has none.
struct DeviceChoice {
  // Null if there is none, for `no_device_reason`.
  std::shared_ptr<Device> device;
  std::string no_device_reason;
};

// Applies the log level, and opens the device that `options` ask for. Having none is not an error: it draws a
// warning, which names us as the host's users know us, such as "GpuAcc", and ends with any `advice`.
DeviceChoice ChooseDevice(const Options& options, std::string_view our_name, std::string_view advice = "");

// Writes the report, if `options` ask for one, of a model that has no Model because nothing of it was taken.
void ReportNothingTaken(const DeviceChoice& choice, const Options& options,
                        std::vector<DeclinedLayer> declined);

}  // namespace clfuse
