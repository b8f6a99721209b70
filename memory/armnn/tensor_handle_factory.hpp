#pragma once

#include <armnn/backends/ITensorHandleFactory.hpp>
#include <memory>

#include "memory/model_memory.hpp"

namespace clfuse {

class TensorHandleFactory : public armnn::ITensorHandleFactory {
 public:
  // There is no `memory` in Optimize, which only asks what it can do, or in a runtime without a device.
  explicit TensorHandleFactory(FactoryId id, std::shared_ptr<ModelMemory> memory = nullptr)
      : id_(std::move(id)), memory_(std::move(memory)) {}

  using armnn::ITensorHandleFactory::CreateTensorHandle;
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info,
                                                           bool managed) const override;
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info) const override {
    return CreateTensorHandle(info, true);
  }
  std::unique_ptr<armnn::ITensorHandle> CreateTensorHandle(const armnn::TensorInfo& info,
                                                           armnn::DataLayout /*layout*/) const override {
    return CreateTensorHandle(info, true);
  }
  std::unique_ptr<armnn::ITensorHandle> CreateSubTensorHandle(armnn::ITensorHandle& /*parent*/,
                                                              const armnn::TensorShape& /*shape*/,
                                                              const unsigned int* /*origin*/) const override {
    return nullptr;
  }

  const FactoryId& GetId() const override { return id_; }
  bool SupportsSubTensors() const override { return false; }
  armnn::MemorySourceFlags GetImportFlags() const override;
  armnn::MemorySourceFlags GetExportFlags() const override { return GetImportFlags(); }
  std::vector<armnn::Capability> GetCapabilities(const armnn::IConnectableLayer* layer,
                                                 const armnn::IConnectableLayer* connected,
                                                 armnn::CapabilityClass kind) override;

  // Whether the host has asked for a handle in order to import into it.
  bool ExpectsImports() const { return expects_imports_; }

 private:
  FactoryId id_;
  std::shared_ptr<ModelMemory> memory_;
  mutable bool expects_imports_ = false;
};

}  // namespace clfuse
