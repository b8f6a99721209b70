#include "memory/route.hpp"

namespace clfuse {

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
  // On a discrete GPU a host pointer is a copy too, and one that allocates device memory for every frame.
  if (transfer == Transfer::kAuto ? device.shares_host_memory : transfer == Transfer::kMapped)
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
