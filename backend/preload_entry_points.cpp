// The library for LD_PRELOAD. Arm NN skips a plugin whose id a built-in backend has, so this one registers
// itself. It is linked with Arm NN, whose own backends have therefore registered first.
#include <armnn/BackendRegistry.hpp>
#include <armnn/Exceptions.hpp>

#include "backend/backend.hpp"
#include "backend/host_version.hpp"
#include "workloads/subgraph.hpp"

const char* const clfuse::kBackendId = "GpuAcc";

namespace clfuse {
namespace {

armnn::IBackendInternalUniquePtr MakeBackend() {
  // The application may have opened its own Arm NN since we were loaded.
  if (!CheckHostAbi()) throw armnn::BackendUnavailableException("clfuse was built for another ABI of Arm NN");
  return std::make_unique<Backend>();
}

[[gnu::constructor]] void ReplaceBuiltInBackend() {
  if (!CheckHostAbi()) return;
  armnn::BackendRegistry& registry = armnn::BackendRegistryInstance();
  registry.Deregister(kBackendId);
  registry.Register(kBackendId, MakeBackend);
}

}  // namespace
}  // namespace clfuse
