#include "memory/tensor_handle.hpp"

#include <armnn/TypesUtils.hpp>
#include <array>
#include <cstring>

namespace clfuse {

TensorHandle::TensorHandle(const armnn::TensorInfo& info, std::shared_ptr<MemoryManager> manager)
    : info_(info), manager_(std::move(manager)) {}

Buffer& TensorHandle::GetBuffer() const {
  if (!buffer_) buffer_ = manager_->GetAllocator().Allocate(info_.GetNumBytes(), Allocator::Usage::kTransfer);
  return *buffer_;
}

const void* TensorHandle::Map(bool /*blocking*/) const { return GetBuffer().Map(); }

void TensorHandle::Unmap() const { GetBuffer().Unmap(); }

armnn::TensorShape TensorHandle::GetStrides() const {
  const armnn::TensorShape& shape = info_.GetShape();
  std::array<unsigned int, armnn::MaxNumOfTensorDimensions> strides{};
  unsigned int stride = armnn::GetDataTypeSize(info_.GetDataType());
  for (unsigned int axis = shape.GetNumDimensions(); axis-- > 0; stride *= shape[axis])
    strides[axis] = stride;
  return {shape.GetNumDimensions(), strides.data()};
}

void TensorHandle::CopyOutTo(void* memory) const {
  std::memcpy(memory, GetBuffer().Map(), info_.GetNumBytes());
  Unmap();
}

void TensorHandle::CopyInFrom(const void* memory) {
  std::memcpy(GetBuffer().Map(), memory, info_.GetNumBytes());
  Unmap();
}

}  // namespace clfuse
