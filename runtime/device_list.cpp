#include "runtime/device_list.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "runtime/opencl.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

bool Mentions(std::string_view text, std::string_view lower_word) {
  return ToLower(text).find(lower_word) != std::string::npos;
}

// A driver may list the extension and emulate it, as Mesa does for signed bytes on Adreno.
bool AcceleratesSignedDots(const cl::Device& device, const DeviceInfo& info) {
  cl_device_integer_dot_product_acceleration_properties_khr properties{};
  return info.Has("cl_khr_integer_dot_product") &&
         clGetDeviceInfo(device(), CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR,
                         sizeof properties, &properties, nullptr) == CL_SUCCESS &&
         properties.signed_accelerated != CL_FALSE;
}

// NVIDIA lists no extension for its instructions: only the probe can tell.
DotProduct DotProductOf(const cl::Device& device, const DeviceInfo& info, const DeviceRow& row) {
  if (row.takes_ptx) return DotProduct::kNvidia;
  if (info.Has("cl_arm_integer_dot_product_int8")) return DotProduct::kArm;
  return AcceleratesSignedDots(device, info) ? DotProduct::kKhronos : DotProduct::kNone;
}

Shuffle ShuffleOf(const DeviceInfo& info, const DeviceRow& row) {
  if (row.takes_ptx) return Shuffle::kNvidia;
  // PoCL 6.0 offers shuffles on a CPU, and never finishes building a reduction that has several.
  if (info.type == "cpu" && Mentions(info.version, "pocl")) return Shuffle::kNone;
  if (info.Has("cl_khr_subgroup_shuffle")) return Shuffle::kKhronos;
  return info.Has("cl_intel_subgroups") ? Shuffle::kIntel : Shuffle::kNone;
}

// As 10 * major + minor, or 0 for a device that takes no PTX.
cl_uint ComputeCapabilityOf(const cl::Device& device, const DeviceInfo& info, const DeviceRow& row) {
  if (!row.takes_ptx || !info.Has("cl_nv_device_attribute_query")) return 0;
  return 10 * Query<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) +
         Query<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>(device);
}

DeviceProfile ProfileOf(const cl::Device& device, const DeviceInfo& info) {
  const DeviceRow& row =
      info.type == "cpu" ? RowOf(DeviceFamily::kCpu) : RecognizeGpu(info.name, info.vendor);
  const cl_uint units = Query<CL_DEVICE_MAX_COMPUTE_UNITS>(device);
  const size_t group_size = std::min({Query<CL_DEVICE_MAX_WORK_GROUP_SIZE>(device),
                                      Query<CL_DEVICE_MAX_WORK_ITEM_SIZES>(device).at(0),
                                      static_cast<size_t>(row.most_group_size)});
  const cl_uint capability = ComputeCapabilityOf(device, info, row);
  const cl_device_fp_config floats = Query<CL_DEVICE_SINGLE_FP_CONFIG>(device);
  return {
      .family = row.family,
      .compute_units = std::cmp_greater(units, row.most_compute_units) ? row.typical.compute_units
                                                                       : std::max(1, static_cast<int>(units)),
      .max_group_size = static_cast<int>(group_size),
      .local_memory_bytes = static_cast<size_t>(Query<CL_DEVICE_LOCAL_MEM_SIZE>(device)),
      .max_argument_bytes = Query<CL_DEVICE_MAX_PARAMETER_SIZE>(device),
      .max_allocation_bytes =
          static_cast<size_t>(std::min<cl_ulong>(Query<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device), SIZE_MAX)),
      .float_vector_width = std::max(1, static_cast<int>(Query<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(device))),
      .has_fma = (floats & CL_FP_FMA) != 0,
      .has_exact_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .has_async_copies = capability >= 80,
      .dot_product = DotProductOf(device, info, row),
      .has_matrix_instructions = row.takes_ptx,
      .has_warpgroups = capability == 90,
      .group_counter = capability >= 70 ? GroupCounter::kNvidia : GroupCounter::kNone,
      .shuffle = ShuffleOf(info, row),
      .has_half = info.Has("cl_khr_fp16"),
      .has_long = !Mentions(Query<CL_DEVICE_PROFILE>(device), "embedded") || info.Has("cles_khr_int64"),
  };
}

std::string DefectOf(const cl::Device& device) {
  if (Query<CL_DEVICE_AVAILABLE>(device) == CL_FALSE) return "it is not available";
  if (Query<CL_DEVICE_COMPILER_AVAILABLE>(device) == CL_FALSE) return "its driver has no compiler";
  if (Query<CL_DEVICE_ENDIAN_LITTLE>(device) == CL_FALSE) return "it is big-endian";
  const std::string language = Query<CL_DEVICE_OPENCL_C_VERSION>(device);
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")) {
    return fmt::format("it has {}, and 1.2 is needed", Trim(language));
  }
  return "";
}

DeviceInfo DescribeDevice(const cl::Platform& platform, const cl::Device& device) {
  const auto text = [](const std::string& reported) { return std::string(Trim(reported)); };
  const cl_device_type type = Query<CL_DEVICE_TYPE>(device);
  DeviceInfo info{
      .id = device(),
      .name = text(Query<CL_DEVICE_NAME>(device)),
      .vendor = text(Query<CL_DEVICE_VENDOR>(device)),
      .type = "accelerator",
      .version = text(Query<CL_DEVICE_VERSION>(device)),
      .driver_version = text(Query<CL_DRIVER_VERSION>(device)),
      .platform = text(Query<CL_PLATFORM_NAME>(platform)),
      .platform_version = text(Query<CL_PLATFORM_VERSION>(platform)),
      .memory_bytes = Query<CL_DEVICE_GLOBAL_MEM_SIZE>(device),
      .defect = DefectOf(device),
  };
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.type = "cpu";
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.type = "gpu";
  const std::string extensions = Query<CL_DEVICE_EXTENSIONS>(device);
  for (const std::string_view name : Split(extensions, ' ')) {
    if (!name.empty()) info.extensions.emplace_back(name);
  }
  // Deprecated since OpenCL 2.0, so a driver may refuse the query.
  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = unified == CL_TRUE;
  // NVIDIA's own driver fails every call after a fault, and there an event slows each launch.
  info.wait_reports_failures = info.platform == "NVIDIA CUDA";
  info.profile = ProfileOf(device, info);
  return info;
}

std::string ListOf(std::span<const DeviceInfo> devices) {
  std::vector<std::string> entries;
  for (const DeviceInfo& device : devices) {
    entries.push_back(fmt::format("{}: {} ({}, {}{}{})", device.index, device.name, device.type,
                                  device.platform, device.defect.empty() ? "" : "; unusable, as ",
                                  device.defect));
  }
  return Join(entries, "; ");
}

// Those of the library that is open.
std::vector<DeviceInfo> DevicesOfLibrary() {
  std::vector<cl::Platform> platforms;
  const cl_int status = cl::Platform::get(&platforms);
  if (status != CL_SUCCESS || platforms.empty()) {
    throw NoDevice(NoDevice::Step::kDriver,
                   fmt::format("the OpenCL loader finds no driver{}. Install the GPU's OpenCL driver, or "
                               "pocl-opencl-icd for the CPU, and see that /etc/OpenCL/vendors names it",
                               status == CL_SUCCESS ? "" : ": " + DescribeStatus(status)));
  }

  std::vector<DeviceInfo> devices;
  std::vector<std::string> failures;
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> found;
      const cl_int listed = platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
      Check(listed == CL_SUCCESS && found.empty() ? CL_DEVICE_NOT_FOUND : listed, "listing its devices");
      for (const cl::Device& device : found) {
        devices.push_back(DescribeDevice(platform, device));
        devices.back().index = devices.size() - 1;
      }
    } catch (const Error& error) {
      failures.push_back(fmt::format("{}: {}", platform.getInfo<CL_PLATFORM_NAME>(), error.what()));
      Log(LogLevel::kInfo, "passing over the platform {}", failures.back());
    }
  }
  if (devices.empty()) {
    throw NoDevice(
        NoDevice::Step::kDevice,
        fmt::format("no OpenCL driver has a device ({}). See that the GPU's kernel driver is loaded and "
                    "that this user may open it",
                    Join(failures, "; ")));
  }
  return devices;
}

// Whether there is no point in trying a further library.
bool HasWantedDevice(std::span<const DeviceInfo> devices, std::string_view selector) try {
  const bool by_name = !Trim(selector).empty() && !ParseNumber<size_t>(Trim(selector));
  return SelectDevice(devices, by_name ? selector : "gpu").defect.empty();
} catch (const NoDevice&) {
  return false;
}

// Leaves the first library that has the wanted device open, else the first that has any, and returns those.
std::vector<DeviceInfo> SearchLibraries(const Options& options) {
  // The ICD loader, and then the names under which Mali's driver is installed without one.
  std::vector<std::string> names = {"libOpenCL.so.1", "libOpenCL.so", "libGLES_mali.so", "libmali.so"};
  if (!options.opencl_library.empty()) names = {options.opencl_library};

  std::string first_reason;
  std::exception_ptr first_failure;
  std::vector<void*> tried;
  std::vector<DeviceInfo> best;
  void* best_library = nullptr;
  for (const std::string& name : names) {
    const auto [library, reason] = LoadOpenClLibrary(name);
    if (first_reason.empty()) first_reason = reason;
    if (library == nullptr || std::ranges::count(tried, library) > 0) continue;
    tried.push_back(library);
    try {
      TryOpenClLibrary(library);
      std::vector<DeviceInfo> devices = DevicesOfLibrary();
      const bool wanted = HasWantedDevice(devices, options.device);
      if (wanted || best.empty()) std::tie(best, best_library) = std::pair(std::move(devices), library);
      if (wanted) break;
    } catch (const NoDevice&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (best_library != nullptr) {
    KeepOpenClLibrary(best_library);
    ForbidOpenClAfterForkAndAtExit();
    return best;
  }
  if (first_failure) std::rethrow_exception(first_failure);
  throw NoDevice(
      NoDevice::Step::kLoader,
      options.opencl_library.empty()
          ? fmt::format("the OpenCL loader is missing ({}). Install it: on Debian and Ubuntu it is "
                        "ocl-icd-libopencl1. Or name the GPU's library in CLFUSE_OPENCL_LIBRARY",
                        first_reason)
          : fmt::format("the library that OpenClLibrary names cannot be used ({})", first_reason));
}

}  // namespace

bool DeviceInfo::Has(std::string_view extension) const {
  return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
}

std::vector<DeviceInfo> ListDevices(const Options& options) {
  if (IsForkedChild()) throw NoDevice(NoDevice::Step::kDriver, kForkAdvice);
  // Loaders and drivers set themselves up in their first calls, not all of them under a lock.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (KeptOpenClLibrary() == nullptr) return SearchLibraries(options);
  const std::string& name = options.opencl_library;
  if (!name.empty() && LoadOpenClLibrary(name).handle != KeptOpenClLibrary())
    WarnOnce(fmt::format("ignoring OpenClLibrary {}: the process already uses another", name));
  return DevicesOfLibrary();
}

const DeviceInfo& SelectDevice(std::span<const DeviceInfo> devices, std::string_view selector) {
  const std::string wanted = ToLower(Trim(selector));
  // One digit is never meant as part of a name, but "4090" is.
  const std::optional<size_t> index = ParseNumber<size_t>(wanted);
  const bool by_index = index && (*index < devices.size() || wanted.size() == 1);
  const auto matches = [&](const DeviceInfo& device) {
    if (by_index) return device.index == *index;
    if (wanted == "gpu" || wanted == "cpu") return device.type == wanted;
    return Mentions(device.name, wanted) || Mentions(device.platform, wanted) ||
           Mentions(device.vendor, wanted) || (!index && Mentions(device.platform_version, wanted));
  };

  const DeviceInfo* best = nullptr;
  for (const DeviceInfo& device : devices) {
    if (!device.defect.empty() || !matches(device)) continue;
    if (best == nullptr || (device.type == "gpu" && best->type != "gpu")) best = &device;
  }
  if (best != nullptr) return *best;
  if (wanted.empty())
    throw NoDevice(NoDevice::Step::kDevice, "no OpenCL device is usable: " + ListOf(devices));
  throw NoDevice(
      NoDevice::Step::kSelection,
      fmt::format("no usable OpenCL device matches \"{}\". Set CLFUSE_DEVICE or the option Device to one "
                  "of: {}",
                  selector, ListOf(devices)));
}

DeviceProfile ProfileAs(const DeviceProfile& real, std::string_view family) {
  DeviceProfile profile = real;
  for (const DeviceRow& row : DeviceRows()) {
    if (row.name != family || row.family == real.family || NameOf(real.family) == family) continue;
    const DeviceRow::Typical& typical = row.typical;
    profile.family = row.family;
    profile.compute_units = typical.compute_units;
    profile.max_group_size = std::min(real.max_group_size, typical.max_group_size);
    profile.local_memory_bytes = std::min(real.local_memory_bytes, typical.local_memory_bytes);
    profile.float_vector_width = typical.float_vector_width;
    profile.has_async_copies = profile.has_matrix_instructions = profile.has_warpgroups = false;
    profile.group_counter = GroupCounter::kNone;
    // The family's schedules for its dot product should run anywhere too.
    if (typical.has_dot_product && real.dot_product == DotProduct::kNone)
      profile.dot_product = DotProduct::kPortable;
  }
  return profile;
}

}  // namespace clfuse
