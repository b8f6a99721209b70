#pragma once

#include <memory>
#include <string_view>

#include "runtime/device_list.hpp"

namespace cl {
class Context;
class Device;
}  // namespace cl

namespace clfuse {

// An open device. All its users in a process share one, and so one OpenCL context. Thread-safe.
class Device {
 public:
  // One of ListDevices(). Throws NoDevice if it has a defect, or Error if the driver refuses a context.
  static std::shared_ptr<Device> Open(const DeviceInfo& info);
  // The one that SelectDevice finds, for the option Device or for `selector`.
  static std::shared_ptr<Device> Open(const Options& options);
  static std::shared_ptr<Device> Open(std::string_view selector);

  ~Device();

  const DeviceInfo& Info() const { return info_; }
  const cl::Device& Handle() const { return *device_; }
  const cl::Context& Context() const { return *context_; }

 private:
  explicit Device(DeviceInfo info);

  DeviceInfo info_;
  std::unique_ptr<cl::Device> device_;
  std::unique_ptr<cl::Context> context_;
};

}  // namespace clfuse
