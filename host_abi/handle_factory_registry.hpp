#pragma once

#include <armnn/backends/IMemoryManager.hpp>
#include <armnn/backends/ITensorHandleFactory.hpp>
#include <memory>

namespace armnn {

// The host exports these methods. Its data members are left out, so the class is only usable by reference.
class TensorHandleFactoryRegistry {
 public:
  TensorHandleFactoryRegistry() = delete;
  TensorHandleFactoryRegistry(const TensorHandleFactoryRegistry&) = delete;

  // Ignores a factory whose id it already has.
  void RegisterFactory(std::unique_ptr<ITensorHandleFactory> factory);
  void RegisterMemoryManager(std::shared_ptr<IMemoryManager> manager);
  void RegisterCopyAndImportFactoryPair(ITensorHandleFactory::FactoryId copying,
                                        ITensorHandleFactory::FactoryId importing);
};

}  // namespace armnn
