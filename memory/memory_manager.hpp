#pragma once

#include <armnn/MemorySources.hpp>
#include <armnn/backends/IMemoryManager.hpp>
#include <memory>

#include "memory/importer.hpp"

namespace armnn {
class ICustomAllocator;
}

namespace clfuse {

// What the application has said of a network's memory.
struct MemoryRequest {
  // Null for the driver's own memory. One of protected memory makes the network protected.
  std::shared_ptr<armnn::ICustomAllocator> allocator;
  // Unless Undefined, the host imports them anew for every inference.
  MemorySource inputs = MemorySource::Undefined;
  MemorySource outputs = MemorySource::Undefined;
};

// The source of one network's memory. Its tensor handles share it, since the host destroys it before them.
class MemoryManager : public armnn::IMemoryManager {
 public:
  // Throws, saying why, if the request cannot be met or would let protected data out.
  MemoryManager(std::shared_ptr<Queue> queue, const Options& options, const MemoryRequest& request);

  Queue& GetQueue() { return *queue_; }
  Allocator& GetAllocator() { return *allocator_; }
  Importer& GetImporter() { return importer_; }

  bool IsProtected() const { return protected_; }
  bool ImportsEveryRun() const { return imports_every_run_; }
  // Throws, saying why, unless this network's kernels may use such memory in place.
  void CheckImportable(MemorySource source) const;

  // The host calls these whenever a thread turns from one network to another, which is too often to give
  // memory back and bind every kernel again. It is held from load to unload.
  void Acquire() override {}
  void Release() override {}

 private:
  std::shared_ptr<Queue> queue_;
  Importer importer_;
  std::unique_ptr<Allocator> allocator_;
  bool protected_;
  bool imports_every_run_;
};

}  // namespace clfuse
