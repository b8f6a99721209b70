#pragma once

#include <armnn/Descriptors.hpp>
#include <armnn/INetwork.hpp>
#include <memory>

namespace clfuse {

// Watches the ownership of a PreCompiled layer's `blob`. Its use_count is the number of optimized networks
// that share the layer. The host has no accessor, but in ABI 33 the owning pointer follows the layer's
// descriptor. Empty if it is not there.
inline std::weak_ptr<void> BlobOwners(const armnn::IConnectableLayer& layer, const void* blob) {
  const auto& descriptor = static_cast<const armnn::PreCompiledDescriptor&>(layer.GetParameters());
  // NOLINTNEXTLINE(bugprone-pointer-arithmetic-on-polymorphic-object): that is its dynamic type.
  const auto& owner = *reinterpret_cast<const std::shared_ptr<void>*>(&descriptor + 1);
  return owner.get() == blob ? std::weak_ptr(owner) : std::weak_ptr<void>();
}

}  // namespace clfuse
