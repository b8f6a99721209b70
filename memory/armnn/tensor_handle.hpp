#pragma once

#include <armnn/Tensor.hpp>
#include <armnn/backends/ITensorHandle.hpp>
#include <memory>
#include <span>
#include <vector>

#include "memory/model_memory.hpp"

namespace clfuse {

// A dense tensor at the edge of a subgraph, in the network's memory or in memory that it has imported.
class TensorHandle : public armnn::ITensorHandle {
 public:
  // One that is not `managed` expects an import, and allocates only if none comes.
  TensorHandle(const armnn::TensorInfo& info, std::shared_ptr<ModelMemory> memory, bool managed = true);

  // The buffer for the next run. An import that overlaps one of the run's `earlier` tensors is staged.
  DeviceBuffer& BeginRun(DeviceAccess access, std::span<TensorHandle* const> earlier) {
    return IsImporting() ? ImportedBuffer(access, earlier) : OwnBuffer();
  }
  // After the run, or its failure. An import waits for the device, and is the application's again.
  void EndRun() {
    if (IsImporting()) ReturnImport();
  }

  void Manage() override {}
  void Allocate() override;
  armnn::ITensorHandle* GetParent() const override { return nullptr; }
  // Always waits for the device.
  const void* Map(bool blocking) const override;
  void Unmap() const override;
  armnn::TensorShape GetStrides() const override;
  armnn::TensorShape GetShape() const override { return info_.GetShape(); }

  unsigned int GetImportFlags() const override;
  bool CanBeImported(void* memory, armnn::MemorySource source) override {
    return Inspect(memory, source) != nullptr;
  }
  // Only notes the memory. It reaches the device in BeginRun, when it is known how kernels use it.
  bool Import(void* memory, armnn::MemorySource source) override;
  void Unimport() override;

 private:
  struct Imported {
    std::shared_ptr<UserMemory> memory;
    // Whether the routes have been tried. If none worked, `buffer` is null.
    bool tried = false;
    std::unique_ptr<DeviceBuffer> buffer;
  };

  void CopyOutTo(void* memory) const override;
  void CopyInFrom(const void* memory) override;

  bool IsImporting() const { return !imports_.empty(); }
  DeviceBuffer& OwnBuffer() const;
  DeviceBuffer& ImportedBuffer(DeviceAccess access, std::span<TensorHandle* const> earlier);
  void ReturnImport();
  void* MapContents() const;
  // Warns and returns null if the memory cannot be imported.
  std::shared_ptr<UserMemory> Inspect(void* memory, armnn::MemorySource source) const;

  armnn::TensorInfo info_;
  // Shared, since the host destroys the rest of a network before its handles.
  std::shared_ptr<ModelMemory> memory_;
  bool managed_;
  mutable std::unique_ptr<DeviceBuffer> own_;

  bool written_by_kernels_ = false;
  // Those that have used the present import.
  size_t runs_ = 0;
  // The present import is last. Before it are recent dma-bufs, so that a ring of frames is imported once.
  std::vector<Imported> imports_;
  std::unique_ptr<DeviceBuffer> staged_;
};

// Without `memory`, it is in the host's memory and imports nothing.
std::unique_ptr<armnn::ITensorHandle> MakeTensorHandle(const armnn::TensorInfo& info,
                                                       const std::shared_ptr<ModelMemory>& memory,
                                                       bool managed);

}  // namespace clfuse
