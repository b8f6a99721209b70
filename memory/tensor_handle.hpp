#pragma once

#include <armnn/backends/ITensorHandle.hpp>
#include <memory>

#include "memory/memory_manager.hpp"

namespace clfuse {

// A dense tensor at the edge of a subgraph.
class TensorHandle : public armnn::ITensorHandle {
 public:
  TensorHandle(const armnn::TensorInfo& info, std::shared_ptr<MemoryManager> manager);

  // The memory that holds the tensor now, allocated on demand. Workloads ask before every run.
  Buffer& GetBuffer() const;

  void Manage() override {}
  void Allocate() override { GetBuffer(); }
  armnn::ITensorHandle* GetParent() const override { return nullptr; }
  // Always waits for the device.
  const void* Map(bool blocking) const override;
  void Unmap() const override;
  armnn::TensorShape GetStrides() const override;
  armnn::TensorShape GetShape() const override { return info_.GetShape(); }

 private:
  void CopyOutTo(void* memory) const override;
  void CopyInFrom(const void* memory) override;

  armnn::TensorInfo info_;
  std::shared_ptr<MemoryManager> manager_;
  mutable std::unique_ptr<Buffer> buffer_;
};

}  // namespace clfuse
