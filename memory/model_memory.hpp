#pragma once

#include <memory>
#include <optional>

#include "memory/custom_allocator.hpp"
#include "memory/importer.hpp"

namespace clfuse {

// What the application has said of a model's memory.
struct MemoryRequest {
  // Nothing for the driver's own memory. One of protected memory makes the model protected.
  std::optional<UserAllocator> allocator;
  // If given, the host imports them anew for every inference.
  std::optional<MemorySource> inputs;
  std::optional<MemorySource> outputs;
};

// The source of one model's memory, and the rules for what it may import.
class ModelMemory {
 public:
  // Throws, saying why, if the request cannot be met or would let protected data out.
  ModelMemory(std::shared_ptr<Queue> queue, const Options& options, const MemoryRequest& request);

  Queue& GetQueue() { return *queue_; }
  Allocator& GetAllocator() { return *allocator_; }
  Importer& GetImporter() { return importer_; }

  bool IsProtected() const { return protected_; }
  bool ImportsEveryRun() const { return imports_every_run_; }
  // Throws, saying why, unless this model's kernels may use such memory in place.
  void CheckImportable(MemorySource source) const;

 private:
  std::shared_ptr<Queue> queue_;
  Importer importer_;
  std::unique_ptr<Allocator> allocator_;
  bool protected_;
  bool imports_every_run_;
};

}  // namespace clfuse
