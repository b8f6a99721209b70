#include "memory/armnn/tensor_handle_factory.hpp"

#include "memory/armnn/tensor_handle.hpp"

namespace clfuse {

std::unique_ptr<armnn::ITensorHandle> TensorHandleFactory::CreateTensorHandle(const armnn::TensorInfo& info,
                                                                              bool managed) const {
  expects_imports_ |= !managed;
  return MakeTensorHandle(info, memory_, managed);
}

armnn::MemorySourceFlags TensorHandleFactory::GetImportFlags() const {
  return armnn::Combine(armnn::MemorySource::Malloc, armnn::MemorySource::DmaBuf,
                        armnn::MemorySource::DmaBufProtected);
}

// Our tensors have no padding. Claiming some makes the host copy at the border with another backend.
// Otherwise it would hand on the address of a mapping that it has already closed.
std::vector<armnn::Capability> TensorHandleFactory::GetCapabilities(
    const armnn::IConnectableLayer* /*layer*/, const armnn::IConnectableLayer* /*connected*/,
    armnn::CapabilityClass kind) {
  if (kind != armnn::CapabilityClass::PaddingRequired) return {};
  return {{kind, true}};
}

}  // namespace clfuse
