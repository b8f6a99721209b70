#include "backend/backend.hpp"

#include <clfuse/host_allocator.hpp>

#include "backend/backend_context.hpp"
#include "backend/host_options.hpp"
#include "backend/recording_support.hpp"
#include "backend/substitution.hpp"
#include "host_abi/handle_factory_registry.hpp"
#include "memory/armnn/memory_manager.hpp"
#include "memory/armnn/tensor_handle_factory.hpp"
#include "workloads/workload_factory.hpp"

namespace clfuse {
namespace {

// One network may use both plugins, and the host keeps one factory for each id.
std::string HandleFactoryId() { return fmt::format("ClFuse/{}/TensorHandleFactory", kBackendId); }

}  // namespace

const armnn::BackendId& Backend::GetId() const {
  static const auto* const id = new armnn::BackendId(kBackendId);
  return *id;
}

armnn::BackendCapabilities Backend::GetCapabilities() const {
  return {
      GetId(),
      {{"NonConstWeights", true},
       {"ConstantTensorsAsInputs", true},
       // Halves are stored as such on every device, with or without cl_khr_fp16.
       {"HasFp16", true},
       {"AsyncExecution", false},
       {"ExternallyManagedMemory", true},
       {"PreImportIOTensors", true},
       // Whether the device can is known only to the load, which then says so.
       {"ProtectedContentAllocation", true},
       // Tensors may share memory over time, but not side by side: a dma-buf is imported without an offset.
       {"SingleAxisPacking", true},
       {"MultiAxisPacking", false}}};
}

bool Backend::UseCustomMemoryAllocator(std::shared_ptr<armnn::ICustomAllocator> allocator,
                                       armnn::Optional<std::string&> reason) {
  if (allocator && IsKnown(allocator->GetMemorySourceType())) return true;
  if (reason.has_value())
    reason.value() =
        fmt::format("{} needs an allocator of Malloc, DmaBuf or DmaBufProtected memory", kBackendId);
  return false;
}

std::unique_ptr<armnn::ICustomAllocator> Backend::GetDefaultAllocator() const {
  return std::make_unique<HostAllocator>();
}

Backend::IBackendContextPtr Backend::CreateBackendContext(
    const armnn::IRuntime::CreationOptions& creation) const {
  return std::make_unique<BackendContext>(creation);
}

Backend::ILayerSupportSharedPtr Backend::GetLayerSupport() const {
  return std::make_shared<RecordingSupport>();
}

armnn::OptimizationViews Backend::OptimizeSubgraphView(const armnn::SubgraphView& view,
                                                       const armnn::ModelOptions& options) const {
  return SubstituteSubgraph(view, options);
}

std::vector<armnn::ITensorHandleFactory::FactoryId> Backend::GetHandleFactoryPreferences() const {
  return {HandleFactoryId()};
}

void Backend::RegisterTensorHandleFactories(armnn::TensorHandleFactoryRegistry& registry) {
  BeginOptimize();  // Every Optimize makes this call once, before it asks about any layer.
  registry.RegisterFactory(std::make_unique<TensorHandleFactory>(HandleFactoryId()));
}

Backend::IWorkloadFactoryPtr Backend::CreateWorkloadFactory(armnn::TensorHandleFactoryRegistry& registry,
                                                            const armnn::ModelOptions& options,
                                                            armnn::MemorySourceFlags input_flags,
                                                            armnn::MemorySourceFlags output_flags) const {
  const std::shared_ptr<const RuntimeState> runtime = ClaimLoadingRuntime();
  const MemoryRequest memory =
      MakeMemoryRequest(runtime->allocator, static_cast<armnn::MemorySource>(input_flags),
                        static_cast<armnn::MemorySource>(output_flags));
  const Options resolved = ResolveOptions(runtime->options, options);
  if (!runtime->choice.device) {
    const std::string& reason = runtime->choice.no_device_reason;
    ReportNothingTaken(runtime->choice, resolved, DeclinedOnThisThread()->Layers());
    RefuseDmaBufs(memory, fmt::format("{} has no device: {}", kBackendId, reason));
    registry.RegisterFactory(std::make_unique<TensorHandleFactory>(HandleFactoryId()));
    return std::make_unique<WorkloadFactory>(reason);
  }
  auto model = std::make_shared<Model>(runtime->choice.device, resolved, memory);
  model->SetDeclined(DeclinedOnThisThread()->Layers());  // It stands until a subgraph brings its own list.
  registry.RegisterMemoryManager(std::make_shared<MemoryManager>(model->Memory()));
  auto handles = std::make_unique<TensorHandleFactory>(HandleFactoryId(), model->Memory());
  auto workloads = std::make_unique<WorkloadFactory>(std::move(model), memory, *handles);
  registry.RegisterFactory(std::move(handles));
  registry.RegisterCopyAndImportFactoryPair(HandleFactoryId(), HandleFactoryId());
  return workloads;
}

Backend::IWorkloadFactoryPtr Backend::CreateWorkloadFactory(
    const IMemoryManagerSharedPtr& /*manager*/) const {
  throw armnn::UnimplementedException("clfuse runs whole subgraphs: use Optimize and LoadNetwork");
}

}  // namespace clfuse
