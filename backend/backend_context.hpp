#pragma once

#include <armnn/backends/IBackendContext.hpp>
#include <memory>
#include <string>

#include "compiler/ir/graph.hpp"
#include "session/device_choice.hpp"
#include "support/options.hpp"

namespace clfuse {

// Our part of one Arm NN runtime.
struct RuntimeState {
  Options options;
  std::shared_ptr<armnn::ICustomAllocator> allocator;
  DeviceChoice choice;
};

// Lives as long as its runtime, and opens the device. The host ties no other backend object to a runtime, so
// they find theirs through the functions below.
class BackendContext : public armnn::IBackendContext {
 public:
  // Having no device is not an error: it warns once, and networks go to the next backend.
  explicit BackendContext(const armnn::IRuntime::CreationOptions& creation);
  ~BackendContext() override;

  bool BeforeLoadNetwork(armnn::NetworkId id) override;
  bool AfterLoadNetwork(armnn::NetworkId id) override;
  bool BeforeUnloadNetwork(armnn::NetworkId /*id*/) override { return true; }
  bool AfterUnloadNetwork(armnn::NetworkId /*id*/) override { return true; }
  bool AfterEnqueueWorkload(armnn::NetworkId /*id*/) override { return true; }

 private:
  std::shared_ptr<const RuntimeState> state_;
};

// Whether some live runtime has accepted us, with a device or without.
bool IsAccepted();

// Why no layer can be taken, or "" if some live runtime has a device.
std::string WhyUnavailable();

// Throws Unsupported if no live runtime has a device that can compute `graph`.
void RequireSomeDeviceFits(const ir::Graph& graph);

// The runtime that is loading a network on this thread; once for each load. Otherwise throws.
std::shared_ptr<const RuntimeState> ClaimLoadingRuntime();

}  // namespace clfuse
