#include "runtime/buffer_slice.hpp"

#include "runtime/opencl.hpp"

namespace clfuse {

BufferSlice::BufferSlice(DeviceBuffer& whole, size_t offset, size_t bytes)
    : DeviceBuffer(whole.SharedQueue(), whole.Memory(), bytes), whole_(whole), offset_(offset) {
  if (offset > whole.Bytes() || bytes > whole.Bytes() - offset) {
    Fail("{} bytes from byte {} on are not within a buffer of {}", bytes, offset, whole.Bytes());
  }
  if (whole.Start() + offset + bytes > UINT32_MAX) Fail("a part of a buffer ends past 4 GiB");
}

}  // namespace clfuse
