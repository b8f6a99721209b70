#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace clfuse {

enum class MemorySource : uint8_t { kHost, kDmaBuf, kProtectedDmaBuf };

// Such as "a dma-buf".
std::string_view NameOf(MemorySource source);

// Bytes that the application owns. A dma-buf is held through a descriptor of our own, so the application may
// close or reuse its own at any time.
class UserMemory {
 public:
  // `memory` is the data, or a pointer to a dma-buf's descriptor. `owner` is kept until
  // nothing of ours refers to the memory. Throws Error if it is null, not open, or smaller than `bytes`.
  UserMemory(void* memory, MemorySource source, size_t bytes, std::shared_ptr<void> owner = nullptr);
  UserMemory(const UserMemory&) = delete;
  UserMemory& operator=(const UserMemory&) = delete;
  ~UserMemory();

  MemorySource Source() const { return source_; }
  size_t Bytes() const { return bytes_; }
  bool IsDmaBuf() const { return descriptor_ >= 0; }
  bool IsWritable() const { return writable_; }
  int Descriptor() const { return descriptor_; }

  // True only if they are known to be one dma-buf.
  bool IsSameDmaBuf(const UserMemory& other) const;
  bool Overlaps(const UserMemory& other) const;

  // The data's address, which never changes. Maps a dma-buf at the first call. Throws if it is protected.
  std::byte* Address();
  // Brackets access through Address, by the CPU or by a driver. A repeated call does nothing.
  void BeginCpuAccess();
  void EndCpuAccess();

 private:
  // Returns false and sets errno on failure.
  bool SetCpuAccess(bool open);

  std::shared_ptr<void> owner_;
  MemorySource source_;
  size_t bytes_;
  std::byte* address_ = nullptr;
  bool writable_ = true;
  bool cpu_access_ = false;

  int descriptor_ = -1;
  dev_t file_system_ = 0;
  // Zero where dma-bufs cannot be told apart.
  ino_t inode_ = 0;
};

}  // namespace clfuse
