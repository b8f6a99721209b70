#include "session/device_choice.hpp"

#include "support/log.hpp"

namespace clfuse {

DeviceChoice ChooseDevice(const Options& options, std::string_view our_name, std::string_view advice) {
  SetLogLevel(options.log_level);
  try {
    return {.device = Device::Open(options)};
  } catch (const Error& error) {
    Warn("{} will leave every layer to the next backend: {}{}{}", our_name, error.what(),
         advice.empty() ? "" : ". ", advice);
    return {.no_device_reason = error.what()};
  }
}

void ReportNothingTaken(const DeviceChoice& choice, const Options& options,
                        std::vector<DeclinedLayer> declined) {
  if (options.report_file.empty()) return;
  Report report{.no_device_reason = choice.no_device_reason, .declined = std::move(declined)};
  if (choice.device) report.device = choice.device->Info();
  WriteReport(report, options.report_file);
}

}  // namespace clfuse
