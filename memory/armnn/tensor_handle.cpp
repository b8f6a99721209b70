#include "memory/armnn/tensor_handle.hpp"

#include <algorithm>
#include <armnn/TypesUtils.hpp>
#include <armnn/backends/TensorHandle.hpp>
#include <array>
#include <cstring>
#include <utility>

#include "memory/armnn/memory_manager.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

// The longest ring of frames that Video4Linux allows by default.
constexpr size_t kRememberedDmaBufs = 32;

}  // namespace

TensorHandle::TensorHandle(const armnn::TensorInfo& info, std::shared_ptr<ModelMemory> memory, bool managed)
    : info_(info), memory_(std::move(memory)), managed_(managed) {}

void TensorHandle::Allocate() {
  if (managed_) OwnBuffer();
}

DeviceBuffer& TensorHandle::OwnBuffer() const {
  if (!own_) own_ = memory_->GetAllocator().Allocate(info_.GetNumBytes(), Allocator::Usage::kTransfer);
  return *own_;
}

DeviceBuffer& TensorHandle::ImportedBuffer(DeviceAccess access, std::span<TensorHandle* const> earlier) {
  Imported& import = imports_.back();
  written_by_kernels_ |= access != DeviceAccess::kRead;
  if (written_by_kernels_ && !import.memory->IsWritable()) Fail("an output's dma-buf is read-only");
  // One handle may fill several slots, and must answer each alike.
  const size_t slots = earlier.size();
  earlier = {earlier.begin(), std::ranges::find(earlier, this)};
  if (earlier.size() == slots) ++runs_;
  const bool overlaps = std::ranges::any_of(earlier, [&](const TensorHandle* other) {
    return other->IsImporting() && other->imports_.back().memory->Overlaps(*import.memory);
  });
  if (!overlaps && !import.tried) {
    import.buffer = memory_->GetImporter().ImportTensor(import.memory, access);
    import.tried = true;
  }
  if (!overlaps && import.buffer) return *import.buffer;
  memory_->GetImporter().Stage(import.memory, staged_);
  return *staged_;
}

void TensorHandle::ReturnImport() {
  Imported& import = imports_.back();
  if (import.buffer) import.buffer->EndUse(DeviceAccess::kRead);  // A failed run has not.
  memory_->GetQueue().Wait();
  import.memory->EndCpuAccess();
  // Host memory that is imported for each run may now be freed, or go to another network, and OpenCL allows
  // no two buffers over one range. Only a second run shows that an import is meant to last.
  if (!import.memory->IsDmaBuf() && (runs_ == 1 || memory_->ImportsEveryRun())) import = {import.memory};
}

void* TensorHandle::MapContents() const {
  if (!IsImporting()) return OwnBuffer().Map();
  imports_.back().memory->BeginCpuAccess();
  return imports_.back().memory->Address();
}

const void* TensorHandle::Map(bool /*blocking*/) const {
  // The host maps an exported output only in order to wait, and EndRun has.
  if (IsImporting() && written_by_kernels_ && imports_.back().memory->IsDmaBuf()) return nullptr;
  return MapContents();
}

void TensorHandle::Unmap() const {
  IsImporting() ? imports_.back().memory->EndCpuAccess() : OwnBuffer().Unmap();
}

armnn::TensorShape TensorHandle::GetStrides() const {
  const armnn::TensorShape& shape = info_.GetShape();
  std::array<unsigned int, armnn::MaxNumOfTensorDimensions> strides{};
  unsigned int stride = armnn::GetDataTypeSize(info_.GetDataType());
  for (unsigned int axis = shape.GetNumDimensions(); axis-- > 0; stride *= shape[axis])
    strides[axis] = stride;
  return {shape.GetNumDimensions(), strides.data()};
}

unsigned int TensorHandle::GetImportFlags() const {
  if (memory_->IsProtected()) return static_cast<unsigned int>(armnn::MemorySource::DmaBufProtected);
  return armnn::Combine(armnn::MemorySource::Malloc, armnn::MemorySource::DmaBuf);
}

std::shared_ptr<UserMemory> TensorHandle::Inspect(void* memory, armnn::MemorySource source) const try {
  memory_->CheckImportable(FromArmNN(source));
  const size_t alignment =
      source == armnn::MemorySource::Malloc ? armnn::GetDataTypeSize(info_.GetDataType()) : alignof(int);
  if (reinterpret_cast<uintptr_t>(memory) % alignment != 0) {
    Fail("the address {} is not a multiple of {}", memory, alignment);
  }
  return std::make_shared<UserMemory>(memory, FromArmNN(source), info_.GetNumBytes());
} catch (const Error& error) {
  Warn("cannot import a tensor: {}", error.what());
  return nullptr;
}

bool TensorHandle::Import(void* memory, armnn::MemorySource source) {
  std::shared_ptr<UserMemory> user = Inspect(memory, source);
  if (!user) return false;
  // An application may also do this to skip a frame, so it is no error.
  if (std::exchange(runs_, 0) == 0 && IsImporting() && !memory_->ImportsEveryRun() &&
      !imports_.back().memory->Overlaps(*user)) {
    WarnOnce(
        "an import was replaced before any inference used it. Arm NN keeps one import for each input and "
        "output, whatever the ids: import each buffer of a ring right before its inference");
  }
  // Host memory, and a dma-buf that cannot be told from others, is not the same as itself.
  std::erase_if(imports_, [](const Imported& old) { return !old.memory->IsSameDmaBuf(*old.memory); });
  const auto known = std::ranges::find_if(imports_, [&](const Imported& old) {
    return old.memory->IsSameDmaBuf(*user) && old.memory->IsWritable() == user->IsWritable();
  });
  if (known != imports_.end()) {
    std::rotate(known, known + 1, imports_.end());
  } else {
    if (imports_.size() == kRememberedDmaBufs) imports_.erase(imports_.begin());
    imports_.push_back({std::move(user)});
  }
  return true;
}

void TensorHandle::Unimport() {
  staged_.reset();
  imports_.clear();
}

void TensorHandle::CopyOutTo(void* memory) const {
  std::memcpy(memory, MapContents(), info_.GetNumBytes());
  Unmap();
}

void TensorHandle::CopyInFrom(const void* memory) {
  std::memcpy(MapContents(), memory, info_.GetNumBytes());
  Unmap();
}

std::unique_ptr<armnn::ITensorHandle> MakeTensorHandle(const armnn::TensorInfo& info,
                                                       const std::shared_ptr<ModelMemory>& memory,
                                                       bool managed) {
  if (!memory) return std::make_unique<armnn::ScopedTensorHandle>(info);
  return std::make_unique<TensorHandle>(info, memory, managed);
}

}  // namespace clfuse
