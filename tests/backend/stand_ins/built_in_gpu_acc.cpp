// Registers "GpuAcc" as it is loaded, like an Arm NN that has the stock backend compiled in. It takes no
// layer.
#include <armnn/BackendRegistry.hpp>
#include <armnn/backends/IBackendInternal.hpp>
#include <armnn/backends/ILayerSupport.hpp>
#include <armnn/backends/WorkloadFactory.hpp>

namespace {

class NoLayers : public armnn::ILayerSupport {
 public:
  bool IsLayerSupported(const armnn::LayerType& /*type*/, const std::vector<armnn::TensorInfo>& /*infos*/,
                        const armnn::BaseDescriptor& /*descriptor*/,
                        const armnn::Optional<armnn::LstmInputParamsInfo>& /*lstm*/,
                        const armnn::Optional<armnn::QuantizedLstmInputParamsInfo>& /*quantized_lstm*/,
                        armnn::Optional<std::string&> reason) const override {
    if (reason.has_value()) reason.value() = "the built-in backend was asked";
    return false;
  }
};

class BuiltIn : public armnn::IBackendInternal {
 public:
  const armnn::BackendId& GetId() const override { return id_; }
  armnn::BackendCapabilities GetCapabilities() const override { return armnn::BackendCapabilities(id_); }

  using IBackendInternal::CreateWorkloadFactory;
  IWorkloadFactoryPtr CreateWorkloadFactory(const IMemoryManagerSharedPtr& /*manager*/) const override {
    return nullptr;
  }
  using IBackendInternal::GetLayerSupport;
  ILayerSupportSharedPtr GetLayerSupport() const override { return std::make_shared<NoLayers>(); }

 private:
  armnn::BackendId id_ = "GpuAcc";
};

// It throws if the id is taken, so no test passes because clfuse came first.
const armnn::BackendRegistry::StaticRegistryInitializer kRegistered(armnn::BackendRegistryInstance(),
                                                                    "GpuAcc", [] {
                                                                      return std::make_unique<BuiltIn>();
                                                                    });

}  // namespace
