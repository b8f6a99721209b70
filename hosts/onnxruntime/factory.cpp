#include "hosts/onnxruntime/factory.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "hosts/onnxruntime/device_memory.hpp"
#include "hosts/onnxruntime/provider.hpp"
#include "runtime/device_list.hpp"

namespace clfuse::ort {
namespace {

using Pairs = std::unique_ptr<OrtKeyValuePairs, decltype(OrtApi::ReleaseKeyValuePairs)>;

constexpr const char* kIndexKey = "opencl_index";
// ONNX Runtime puts this before the keys of a provider's options.
constexpr std::string_view kOptionPrefix = "ep.clfuseexecutionprovider.";

Pairs MetadataOf(const DeviceInfo& device) {
  OrtKeyValuePairs* pairs = nullptr;
  Api().CreateKeyValuePairs(&pairs);
  Api().AddKeyValuePair(pairs, kIndexKey, std::to_string(device.index).c_str());
  Api().AddKeyValuePair(pairs, "opencl_name", device.name.c_str());
  Api().AddKeyValuePair(pairs, "opencl_type", device.type.c_str());
  Api().AddKeyValuePair(pairs, "opencl_platform", device.platform.c_str());
  return {pairs, Api().ReleaseKeyValuePairs};
}

// The one to prefer comes first, since that is the one that a session gets which names only the provider.
std::vector<DeviceInfo> UsableDevices() {
  Options options;
  ApplyEnvironment(options);
  SetLogLevel(options.log_level);
  try {
    std::vector<DeviceInfo> devices = ListDevices(options);
    const size_t preferred = SelectDevice(devices, options.device).index;
    std::erase_if(devices, [](const DeviceInfo& device) { return !device.defect.empty(); });
    std::ranges::sort(devices, {}, [&](const DeviceInfo& device) {
      return std::pair(device.index != preferred, device.index);
    });
    return devices;
  } catch (const Error& error) {
    Warn("{} offers no device: {}", kProviderName, error.what());
    return {};
  }
}

Settings SettingsOf(const OrtSessionOptions* session, const char* device_index) {
  const Pairs entries(Ask<OrtKeyValuePairs*>(Api().GetSessionOptionsConfigEntries, session),
                      Api().ReleaseKeyValuePairs);
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  size_t count = 0;
  Api().GetKeyValuePairs(entries.get(), &keys, &values, &count);

  Settings settings;
  if (device_index != nullptr) settings.options.device = device_index;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view key = keys[i];
    const std::string_view value = values[i];
    if (key.starts_with(kOptionPrefix)) SetOption(settings.options, key.substr(kOptionPrefix.size()), value);
    if (key == "session.disable_cpu_ep_fallback") settings.cpu_fallback = value != "1";
    if (key == "ep.context_enable" && value == "1")
      Fail("{} writes no EPContext models. It keeps built programs in its cache folder", kProviderName);
  }
  ApplyEnvironment(settings.options);
  return settings;
}

class Factory : public OrtEpFactory {
 public:
  Factory() : OrtEpFactory{} {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
    GetVendor = [](const OrtEpFactory*) noexcept { return "clfuse"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return 0U; };
    GetVersion = [](const OrtEpFactory*) noexcept { return CLFUSE_VERSION; };
    GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const*, size_t,
                             OrtEpDevice** offered, size_t capacity, size_t* count) noexcept {
      return Guarded([&] { static_cast<Factory*>(self)->Offer({offered, capacity}, *count); });
    };
    CreateEp = [](OrtEpFactory*, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const* metadata,
                  size_t devices, const OrtSessionOptions* session, const OrtLogger* logger,
                  OrtEp** provider) noexcept {
      return Guarded([&] {
        const char* index = devices > 0 ? Api().GetKeyValue(metadata[0], kIndexKey) : nullptr;
        *provider = std::make_unique<Provider>(SettingsOf(session, index), logger).release();
      });
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };

    CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                         OrtAllocator** allocator) noexcept {
      return Guarded([&] { *allocator = NewAllocator(); });
    };
    ReleaseAllocator = [](OrtEpFactory*, OrtAllocator* allocator) noexcept { DeleteAllocator(allocator); };
    CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept {
      return Guarded([&] { *transfer = TheDataTransfer(); });
    };
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  }

 private:
  // ONNX Runtime's own list of hardware lacks every GPU that is not on PCI, so the entries are ours. Each
  // counts as a GPU, or the default policy would choose it for sessions that never asked for it.
  void Offer(std::span<OrtEpDevice*> offered, size_t& count) {
    const std::lock_guard lock(mutex_);
    count = 0;
    for (const DeviceInfo& device : UsableDevices()) {
      if (count == offered.size()) break;
      const Pairs metadata = MetadataOf(device);
      OrtHardwareDevice*& hardware = hardware_[device.index];
      if (hardware == nullptr) {
        hardware = Ask<OrtHardwareDevice*>(EpApi().CreateHardwareDevice, OrtHardwareDeviceType_GPU, 0U,
                                           static_cast<uint32_t>(device.index), device.vendor.c_str(),
                                           metadata.get());
      }
      offered[count] = Ask<OrtEpDevice*>(EpApi().CreateEpDevice, this, hardware, metadata.get(), nullptr);
      Check(EpApi().EpDevice_AddAllocatorInfo(offered[count], DeviceMemoryInfo()));
      ++count;
    }
  }

  std::mutex mutex_;
  std::map<size_t, OrtHardwareDevice*> hardware_;
};

}  // namespace

OrtEpFactory& TheFactory() {
  static auto* const factory = new Factory;
  return *factory;
}

}  // namespace clfuse::ort
