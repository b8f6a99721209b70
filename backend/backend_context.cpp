#include "backend/backend_context.hpp"

#include <mutex>
#include <vector>

#include "backend/host_options.hpp"
#include "backend/recording_support.hpp"
#include "compiler/compile.hpp"
#include "support/error.hpp"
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
  state.choice =
      ChooseDevice(ResolveOptions(state.options), kBackendId, "Pass no dma-buf to CpuRef or CpuAcc");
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
  ReportNothingTaken(state_->choice, ResolveOptions(state_->options), DeclinedOnThisThread()->Layers());
  return true;
}

bool IsAccepted() {
  const std::lock_guard lock(Live().mutex);
  return !Live().states.empty();
}

std::string WhyUnavailable() {
  const std::lock_guard lock(Live().mutex);
  for (const RuntimeState* state : Live().states) {
    if (state->choice.device) return "";
  }
  if (!Live().states.empty()) return Live().states.back()->choice.no_device_reason;
  return fmt::format("no Arm NN runtime has accepted {}: {}", kBackendId, kRejectionAdvice);
}

void RequireSomeDeviceFits(const ir::Graph& graph) {
  const std::lock_guard lock(Live().mutex);
  std::string reason;
  for (const RuntimeState* state : Live().states) {
    if (!state->choice.device) continue;
    try {
      return RequireDeviceFits(graph, state->choice.device->Info().profile);
    } catch (const Unsupported& refusal) {
      reason = refusal.what();
    }
  }
  Require(reason.empty(), "{}", reason);
}

std::shared_ptr<const RuntimeState> ClaimLoadingRuntime() {
  std::shared_ptr<const RuntimeState> state = std::exchange(loading_runtime, {}).lock();
  if (!state) Fail("this runtime has not accepted {}: {}", kBackendId, kRejectionAdvice);
  return state;
}

}  // namespace clfuse
