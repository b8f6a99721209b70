#pragma once

#include <armnn/backends/IBackendInternal.hpp>

namespace clfuse {

// The host makes one of these for almost every question, so it holds nothing.
class Backend : public armnn::IBackendInternal {
 public:
  const armnn::BackendId& GetId() const override;
  armnn::BackendCapabilities GetCapabilities() const override;
  unsigned int GetNumberOfCacheFiles() const override { return 1; }

  // Only vets it. The backend context finds it again in its own runtime's options.
  bool UseCustomMemoryAllocator(std::shared_ptr<armnn::ICustomAllocator> allocator,
                                armnn::Optional<std::string&> reason) override;
  std::unique_ptr<armnn::ICustomAllocator> GetDefaultAllocator() const override;

  IBackendContextPtr CreateBackendContext(const armnn::IRuntime::CreationOptions& creation) const override;

  ILayerSupportSharedPtr GetLayerSupport() const override;
  ILayerSupportSharedPtr GetLayerSupport(const armnn::ModelOptions& /*options*/) const override {
    return GetLayerSupport();
  }

  using IBackendInternal::OptimizeSubgraphView;
  armnn::OptimizationViews OptimizeSubgraphView(const armnn::SubgraphView& view,
                                                const armnn::ModelOptions& options) const override;

  std::vector<armnn::ITensorHandleFactory::FactoryId> GetHandleFactoryPreferences() const override;
  using IBackendInternal::RegisterTensorHandleFactories;
  void RegisterTensorHandleFactories(armnn::TensorHandleFactoryRegistry& registry) override;

  using IBackendInternal::CreateWorkloadFactory;
  // The overload that LoadNetwork uses.
  IWorkloadFactoryPtr CreateWorkloadFactory(armnn::TensorHandleFactoryRegistry& registry,
                                            const armnn::ModelOptions& options,
                                            armnn::MemorySourceFlags input_flags,
                                            armnn::MemorySourceFlags output_flags) const override;
  // Throws: there are no workloads for single layers.
  IWorkloadFactoryPtr CreateWorkloadFactory(const IMemoryManagerSharedPtr& manager) const override;
};

}  // namespace clfuse
