#include "memory/tensor_handle_factory.hpp"

#include "memory/tensor_handle.hpp"
#include "support/error.hpp"

namespace clfuse {

const armnn::ITensorHandleFactory::FactoryId& TensorHandleFactory::Id() {
  static const auto* const id = new FactoryId("ClFuse/TensorHandleFactory");
  return *id;
}

std::unique_ptr<armnn::ITensorHandle> TensorHandleFactory::CreateTensorHandle(
    const armnn::TensorInfo& info) const {
  if (!manager_) Fail("tensor handles can be made only while a network loads");
  return std::make_unique<TensorHandle>(info, manager_);
}

}  // namespace clfuse
