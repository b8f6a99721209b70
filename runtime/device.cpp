#include "runtime/device.hpp"

#include <map>
#include <mutex>

#include "runtime/opencl.hpp"
#include "support/log.hpp"

namespace clfuse {

std::shared_ptr<Device> Device::Open(const Options& options) {
  return Open(SelectDevice(ListDevices(options), options.device));
}

std::shared_ptr<Device> Device::Open(std::string_view selector) {
  return Open(Options{.device = std::string(selector)});
}

std::shared_ptr<Device> Device::Open(const DeviceInfo& info) {
  if (!info.defect.empty())
    throw NoDevice(NoDevice::Step::kSelection, fmt::format("{} is unusable, as {}", info.name, info.defect));
  static std::mutex mutex;
  static auto* const open = new std::map<cl_device_id, std::weak_ptr<Device>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Device> device = (*open)[info.id].lock();
  if (!device) {
    device.reset(new Device(info));
    (*open)[info.id] = device;
    Log(LogLevel::kInfo, "using {} ({}, driver {})", info.name, info.version, info.driver_version);
  }
  return device;
}

Device::Device(DeviceInfo info)
    : info_(std::move(info)), device_(std::make_unique<cl::Device>(info_.id, true)) {
  cl_int status = CL_SUCCESS;
  context_ = std::make_unique<cl::Context>(*device_, nullptr, nullptr, nullptr, &status);
  Check(status, fmt::format("opening {}", info_.name));
}

Device::~Device() = default;

}  // namespace clfuse
