#include "memory/armnn/memory_manager.hpp"

#include "support/error.hpp"

namespace clfuse {
namespace {

std::optional<MemorySource> Counterpart(armnn::MemorySource source) {
  switch (source) {
    case armnn::MemorySource::Malloc:
      return MemorySource::kHost;
    case armnn::MemorySource::DmaBuf:
      return MemorySource::kDmaBuf;
    case armnn::MemorySource::DmaBufProtected:
      return MemorySource::kProtectedDmaBuf;
    default:
      return std::nullopt;
  }
}

}  // namespace

bool IsKnown(armnn::MemorySource source) { return Counterpart(source).has_value(); }

MemorySource FromArmNN(armnn::MemorySource source) {
  if (!IsKnown(source))
    Fail("clfuse cannot use memory of another source than Malloc, DmaBuf and DmaBufProtected");
  return *Counterpart(source);
}

MemoryRequest MakeMemoryRequest(const std::shared_ptr<armnn::ICustomAllocator>& allocator,
                                armnn::MemorySource inputs, armnn::MemorySource outputs) {
  MemoryRequest request;
  if (allocator) {
    request.allocator = UserAllocator{
        .source = FromArmNN(allocator->GetMemorySourceType()),
        .allocate = [allocator](size_t bytes,
                                size_t alignment) { return allocator->allocate(bytes, alignment); },
        .free = [allocator](void* memory) { allocator->free(memory); }};
  }
  if (inputs != armnn::MemorySource::Undefined) request.inputs = FromArmNN(inputs);
  if (outputs != armnn::MemorySource::Undefined) request.outputs = FromArmNN(outputs);
  return request;
}

}  // namespace clfuse
