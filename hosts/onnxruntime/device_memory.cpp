#include "hosts/onnxruntime/device_memory.hpp"

#include <algorithm>

namespace clfuse::ort {
namespace {

class TensorAllocator : public OrtAllocator {
 public:
  explicit TensorAllocator(PoolSlot home) : OrtAllocator{}, home_(std::move(home)) {
    version = kApiVersion;
    Alloc = Reserve = [](OrtAllocator* self, size_t bytes) -> void* {
      const PoolSlot& slot = static_cast<TensorAllocator*>(self)->home_;
      try {
        return TensorMemory::Get().Allocate(bytes, slot ? *slot : std::weak_ptr<BufferPool>());
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
    };
    Free = [](OrtAllocator*, void* address) noexcept { TensorMemory::Get().Free(address); };
    Info = [](const OrtAllocator*) noexcept { return DeviceMemoryInfo(); };
  }

 private:
  PoolSlot home_;
};

bool IsOurs(const OrtMemoryDevice* device) {
  return EpApi().MemoryDevice_AreEqual(device, EpApi().MemoryInfo_GetMemoryDevice(DeviceMemoryInfo()));
}

bool IsHost(const OrtMemoryDevice* device) {
  return EpApi().MemoryDevice_GetDeviceType(device) == OrtMemoryInfoDeviceType_CPU ||
         EpApi().MemoryDevice_GetMemoryType(device) == OrtDeviceMemoryType_HOST_ACCESSIBLE;
}

bool IsOnHost(const OrtValue* tensor) { return IsHost(EpApi().Value_GetMemoryDevice(tensor)); }
const void* AddressOf(const OrtValue* tensor) { return Ask<const void*>(Api().GetTensorData, tensor); }
void* MutableAddressOf(OrtValue* tensor) { return Ask<void*>(Api().GetTensorMutableData, tensor); }

void CopyTensor(const OrtValue* source, OrtValue* target) {
  const size_t bytes = BytesOf(source);
  Require(bytes == BytesOf(target), "a tensor of {} bytes cannot be copied to one of {}", bytes,
          BytesOf(target));
  if (IsOnHost(source)) return WriteContents(target, AddressOf(source));
  if (IsOnHost(target)) return ReadContents(source, MutableAddressOf(target));
  TensorMemory::Get().Copy(AddressOf(source), MutableAddressOf(target), bytes);
}

}  // namespace

size_t BytesOf(const OrtValue* tensor) { return Ask<size_t>(Api().GetTensorSizeInBytes, tensor); }

void ReadContents(const OrtValue* tensor, void* to) {
  if (!IsOnHost(tensor)) return TensorMemory::Get().Read(AddressOf(tensor), to, BytesOf(tensor));
  std::copy_n(static_cast<const char*>(AddressOf(tensor)), BytesOf(tensor), static_cast<char*>(to));
}

void WriteContents(OrtValue* tensor, const void* from) {
  if (!IsOnHost(tensor)) return TensorMemory::Get().Write(MutableAddressOf(tensor), from, BytesOf(tensor));
  std::copy_n(static_cast<const char*>(from), BytesOf(tensor), static_cast<char*>(MutableAddressOf(tensor)));
}

TensorMemory::Loan BufferOf(const OrtValue* tensor, BufferPool& pool) {
  if (IsOnHost(tensor)) return pool.WithCopyOf(AddressOf(tensor), BytesOf(tensor));
  return TensorMemory::Get().BufferOf(AddressOf(tensor), BytesOf(tensor), pool);
}

void AssignBuffer(OrtValue* tensor, TensorMemory::Loan loan) {
  if (!IsOnHost(tensor))
    return TensorMemory::Get().Assign(MutableAddressOf(tensor), BytesOf(tensor), std::move(loan));
  if (BytesOf(tensor) > 0) loan->Read(MutableAddressOf(tensor), BytesOf(tensor));
}

const OrtMemoryInfo* DeviceMemoryInfo() {
  static const auto* const info =
      Ask<OrtMemoryInfo*>(Api().CreateMemoryInfo_V2, "clfuse", OrtMemoryInfoDeviceType_GPU, 0U, 0,
                          OrtDeviceMemoryType_DEFAULT, size_t{0}, OrtDeviceAllocator);
  return info;
}

OrtAllocator* NewAllocator(PoolSlot home) { return new TensorAllocator(std::move(home)); }
void DeleteAllocator(OrtAllocator* allocator) { delete static_cast<TensorAllocator*>(allocator); }

OrtDataTransferImpl* TheDataTransfer() {
  static OrtDataTransferImpl transfer = {
      .ort_version_supported = kApiVersion,
      .Release = [](OrtDataTransferImpl*) noexcept {},
      .CanCopy =
          [](const OrtDataTransferImpl*, const OrtMemoryDevice* from, const OrtMemoryDevice* to) noexcept {
            return IsOurs(from) ? IsOurs(to) || IsHost(to) : IsOurs(to) && IsHost(from);
          },
      .CopyTensors =
          [](OrtDataTransferImpl*, const OrtValue** sources, OrtValue** targets, OrtSyncStream**,
             size_t count) noexcept {
            return Guarded([&] {
              for (size_t i = 0; i < count; ++i) CopyTensor(sources[i], targets[i]);
            });
          }};
  return &transfer;
}

}  // namespace clfuse::ort
