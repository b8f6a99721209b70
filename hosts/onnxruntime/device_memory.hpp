#pragma once

#include "hosts/onnxruntime/api.hpp"
#include "hosts/onnxruntime/tensor_memory.hpp"

// TensorMemory, as the objects that ONNX Runtime asks a provider for.
namespace clfuse::ort {

// GPU 0 of no vendor, for every device: that is what Python's IOBinding means by "gpu".
const OrtMemoryInfo* DeviceMemoryInfo();

// Where a session's allocator finds the session's pool, which is made later.
using PoolSlot = std::shared_ptr<std::weak_ptr<BufferPool>>;

// Without a slot, the allocator is of no session.
OrtAllocator* NewAllocator(PoolSlot home = nullptr);
void DeleteAllocator(OrtAllocator* allocator);

// These take a tensor in either memory. ONNX Runtime leaves the results of CPU nodes in the host's, even
// behind its own MemcpyFromHost.
void ReadContents(const OrtValue* tensor, void* to);
void WriteContents(OrtValue* tensor, const void* from);
TensorMemory::Loan BufferOf(const OrtValue* tensor, BufferPool& pool);
void AssignBuffer(OrtValue* tensor, TensorMemory::Loan loan);
size_t BytesOf(const OrtValue* tensor);

// Copies tensors to, from and within that memory. It lives as long as the process.
OrtDataTransferImpl* TheDataTransfer();

}  // namespace clfuse::ort
