#pragma once

#include "runtime/buffer.hpp"

namespace clfuse {

// A part of another buffer, to bind as an input or output. It needs only the alignment of its elements.
class BufferSlice : public DeviceBuffer {
 public:
  // `whole` must outlive it. Throws if the part is not within it, or ends past 4 GiB.
  BufferSlice(DeviceBuffer& whole, size_t offset, size_t bytes);

  size_t Start() const override { return whole_.Start() + offset_; }
  void BeginUse(DeviceAccess access) override { whole_.BeginUse(ForWhole(access)); }
  void EndUse(DeviceAccess access) override { whole_.EndUse(ForWhole(access)); }
  void Write(size_t offset, const void* data, size_t bytes) override {
    whole_.Write(offset_ + offset, data, bytes);
  }
  void* Map() override { return static_cast<std::byte*>(whole_.Map()) + offset_; }
  void Unmap() override { whole_.Unmap(); }

 private:
  // What lies around a part that is written must stay.
  static DeviceAccess ForWhole(DeviceAccess access) {
    return access == DeviceAccess::kWrite ? DeviceAccess::kReadWrite : access;
  }

  DeviceBuffer& whole_;
  size_t offset_;
};

}  // namespace clfuse
