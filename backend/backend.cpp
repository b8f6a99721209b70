#include "backend/backend.hpp"

#include "backend/backend_context.hpp"
#include "backend/host_options.hpp"
#include "backend/recording_support.hpp"
#include "backend/substitution.hpp"
#include "host_abi/handle_factory_registry.hpp"
#include "memory/tensor_handle_factory.hpp"
#include "workloads/workload_factory.hpp"

namespace clfuse {

const armnn::BackendId& Backend::GetId() const {
  static const auto* const id = new armnn::BackendId(kBackendId);
  return *id;
}

armnn::BackendCapabilities Backend::GetCapabilities() const {
  return {GetId(),
          {{"NonConstWeights", true},
           {"ConstantTensorsAsInputs", true},
           // Halves are stored as such on every device, with or without cl_khr_fp16.
           {"HasFp16", true},
           {"AsyncExecution", false},
           {"ExternallyManagedMemory", false},
           {"PreImportIOTensors", false},
           {"ProtectedContentAllocation", false},
           {"SingleAxisPacking", false},
           {"MultiAxisPacking", false}}};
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
  return {TensorHandleFactory::Id()};
}

void Backend::RegisterTensorHandleFactories(armnn::TensorHandleFactoryRegistry& registry) {
  BeginDeclinedList();  // Every Optimize makes this call once, before it asks about any layer.
  registry.RegisterFactory(std::make_unique<TensorHandleFactory>());
}

Backend::IWorkloadFactoryPtr Backend::CreateWorkloadFactory(armnn::TensorHandleFactoryRegistry& registry,
                                                            const armnn::ModelOptions& options,
                                                            armnn::MemorySourceFlags /*input_flags*/,
                                                            armnn::MemorySourceFlags /*output_flags*/) const {
  const std::shared_ptr<const RuntimeState> runtime = ClaimLoadingRuntime();
  auto network = std::make_shared<Network>(runtime->device, ResolveOptions(runtime->options, options),
                                           *DeclinedOnThisThread());
  registry.RegisterMemoryManager(network->Memory());
  registry.RegisterFactory(std::make_unique<TensorHandleFactory>(network->Memory()));
  return std::make_unique<WorkloadFactory>(std::move(network));
}

Backend::IWorkloadFactoryPtr Backend::CreateWorkloadFactory(
    const IMemoryManagerSharedPtr& /*manager*/) const {
  throw armnn::UnimplementedException("GpuAcc runs whole subgraphs: use Optimize and LoadNetwork");
}

}  // namespace clfuse
