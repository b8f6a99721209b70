#include "memory/route.hpp"

namespace clfuse {
namespace {

// Elsewhere a host pointer is a copy too, and worse than a staged one: each import allocates device memory
// and fills it. Mesa does so for every GPU whose driver cannot wrap the application's memory, and no query
// tells.
bool UsesHostPointersInPlace(const DeviceInfo& device) {
  if (!device.shares_host_memory) return false;
  return device.type == "cpu" ||
         (device.platform != "rusticl" && !RecognizeGpu(device.name, device.vendor).copies_host_pointers);
}

}  // namespace

std::vector<Route> RoutesFor(const DeviceInfo& device, MemorySource source, Transfer transfer) {
  if (source == MemorySource::kProtectedDmaBuf) {
    if (!device.Has("cl_arm_import_memory_protected")) return {};
    return {Route::kArm};
  }
  std::vector<Route> routes;
  // Mali-G52 imports both kinds without listing their own extensions, so only trying tells.
  if (device.Has("cl_arm_import_memory")) routes.push_back(Route::kArm);
  if (source == MemorySource::kDmaBuf && device.Has("cl_khr_external_memory_dma_buf")) {
    routes.push_back(Route::kKhronos);
  }
  if (transfer == Transfer::kAuto ? UsesHostPointersInPlace(device) : transfer == Transfer::kMapped)
    routes.push_back(Route::kHostPointer);
  routes.push_back(Route::kStaged);
  return routes;
}

std::string_view NameOf(Route route) {
  switch (route) {
    case Route::kArm:
      return "cl_arm_import_memory";
    case Route::kKhronos:
      return "cl_khr_external_memory_dma_buf";
    case Route::kHostPointer:
      return "CL_MEM_USE_HOST_PTR";
    case Route::kStaged:
      break;
  }
  return "a staged copy";
}

}  // namespace clfuse
