#include "memory/memory_manager.hpp"

#include "memory/custom_allocator.hpp"

namespace clfuse {

MemoryManager::MemoryManager(std::shared_ptr<Queue> queue, const Options& options,
                             const MemoryRequest& request)
    : queue_(std::move(queue)),
      importer_(queue_, options),
      allocator_(request.allocator ? std::make_unique<CustomAllocator>(request.allocator, importer_)
                                   : MakeDeviceAllocator(queue_, options)),
      protected_(request.allocator &&
                 request.allocator->GetMemorySourceType() == MemorySource::DmaBufProtected),
      imports_every_run_(request.inputs != MemorySource::Undefined ||
                         request.outputs != MemorySource::Undefined) {
  if (request.allocator) CheckImportable(request.allocator->GetMemorySourceType());
  // The host copies in host memory that a protected network does not import.
  if (request.inputs != MemorySource::Undefined && request.inputs != MemorySource::Malloc) {
    CheckImportable(request.inputs);
  }
  if (request.outputs != MemorySource::Undefined) CheckImportable(request.outputs);
  if (protected_) importer_.EnableProtection();
}

void MemoryManager::CheckImportable(MemorySource source) const {
  if (!IsKnown(source)) Fail("clfuse cannot use {}", NameOf(source));
  if (protected_ && source != MemorySource::DmaBufProtected) {
    Fail("a network in protected memory cannot work in {}: use DmaBufProtected", NameOf(source));
  }
  if (!protected_ && source == MemorySource::DmaBufProtected) {
    Fail("a protected dma-buf needs a custom allocator of protected memory for all that is computed from it");
  }
}

}  // namespace clfuse
