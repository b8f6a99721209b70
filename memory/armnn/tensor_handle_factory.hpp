#pragma once

#include <armnn/backends/ITensorHandleFactory.hpp>
#include <memory>

#include "memory/model_memory.hpp"

namespace clfuse {

class TensorHandleFactory : public armnn::ITensorHandleFactory {
 public:
  // Optimize registers a factory only to ask what it can do, and that one has no memory.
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

 private:
  FactoryId id_;
  std::shared_ptr<ModelMemory> memory_;
};

}  // namespace clfuse
