#include "backend/backend_context.hpp"

#include <mutex>
#include <vector>

#include "backend/host_options.hpp"
#include "backend/recording_support.hpp"
#include "support/log.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

constexpr const char* kRejectionAdvice = "see Arm NN's log for its protected mode or custom allocator";

struct LiveRuntimes {
  std::mutex mutex;
  std::vector<const RuntimeState*> states;
};

// Never destroyed, since a runtime in a global outlives our statics.
LiveRuntimes& Live() {
  static auto* const live = new LiveRuntimes;
  return *live;
}

// The host calls BeforeLoadNetwork, and then asks for the workload factory on the same thread.
thread_local std::weak_ptr<const RuntimeState> loading_runtime;

RuntimeState OpenRuntime(const armnn::IRuntime::CreationOptions& creation) {
  RuntimeState state{.options = ReadRuntimeOptions(creation)};
  const auto& allocators = creation.m_CustomAllocatorMap;
  if (allocators.contains(kBackendId)) state.allocator = allocators.at(kBackendId);
  const Options options = ResolveOptions(state.options);
  SetLogLevel(options.log_level);
  try {
    state.device = Device::Open(options);
  } catch (const Error& error) {
    state.no_device_reason = error.what();
    Warn("{} will leave every layer to the next backend: {}", kBackendId, error.what());
  }
  return state;
}

}  // namespace

BackendContext::BackendContext(const armnn::IRuntime::CreationOptions& creation)
    : IBackendContext(creation), state_(std::make_shared<RuntimeState>(OpenRuntime(creation))) {
  const std::lock_guard lock(Live().mutex);
  Live().states.push_back(state_.get());
}

BackendContext::~BackendContext() {
  const std::lock_guard lock(Live().mutex);
  std::erase(Live().states, state_.get());
}

bool BackendContext::BeforeLoadNetwork(armnn::NetworkId /*id*/) {
  loading_runtime = state_;
  return true;
}

bool BackendContext::AfterLoadNetwork(armnn::NetworkId /*id*/) {
  const bool claimed = std::exchange(loading_runtime, {}).expired();
  if (claimed || DeclinedOnThisThread()->Layers().empty()) return true;
  // We were offered the network and took none of it, so no workload factory has written a report.
  const std::string path = ResolveOptions(state_->options).report_file;
  if (path.empty()) return true;
  Report report{.no_device_reason = state_->no_device_reason, .declined = DeclinedOnThisThread()->Layers()};
  if (state_->device) report.device = state_->device->Info();
  WriteReport(report, path);
  return true;
}

std::string WhyUnavailable() {
  const std::lock_guard lock(Live().mutex);
  for (const RuntimeState* state : Live().states) {
    if (state->device) return "";
  }
  if (!Live().states.empty()) return Live().states.back()->no_device_reason;
  return fmt::format("no Arm NN runtime has accepted {}: {}", kBackendId, kRejectionAdvice);
}

std::shared_ptr<const RuntimeState> ClaimLoadingRuntime() {
  std::shared_ptr<const RuntimeState> state = std::exchange(loading_runtime, {}).lock();
  if (!state) Fail("this runtime has not accepted {}: {}", kBackendId, kRejectionAdvice);
  if (!state->device) Fail("this runtime has no device for {}: {}", kBackendId, state->no_device_reason);
  return state;
}

}  // namespace clfuse
