#include "memory/model_memory.hpp"

#include "support/error.hpp"

namespace clfuse {

ModelMemory::ModelMemory(std::shared_ptr<Queue> queue, const Options& options, const MemoryRequest& request)
    : queue_(std::move(queue)),
      importer_(queue_, options),
      allocator_(request.allocator ? std::make_unique<CustomAllocator>(*request.allocator, importer_)
                                   : MakeDeviceAllocator(queue_, options)),
      protected_(request.allocator && request.allocator->source == MemorySource::kProtectedDmaBuf),
      imports_every_run_(request.inputs || request.outputs) {
  // The host copies in host memory that a protected model does not import.
  if (request.inputs && request.inputs != MemorySource::kHost) CheckImportable(*request.inputs);
  if (request.outputs) CheckImportable(*request.outputs);
  if (protected_) importer_.EnableProtection();
}

void ModelMemory::CheckImportable(MemorySource source) const {
  if (protected_ && source != MemorySource::kProtectedDmaBuf) {
    Fail("a network in protected memory cannot work in {}: use DmaBufProtected", NameOf(source));
  }
  if (!protected_ && source == MemorySource::kProtectedDmaBuf) {
    Fail("a protected dma-buf needs a custom allocator of protected memory for all that is computed from it");
  }
}

}  // namespace clfuse
