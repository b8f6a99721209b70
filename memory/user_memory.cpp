#include "memory/user_memory.hpp"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <functional>
#include <system_error>
#include <utility>

#include "support/error.hpp"

namespace clfuse {
namespace {

[[noreturn]] void FailWithErrno(std::string_view what) {
  Fail("{}: {}", what, std::generic_category().message(errno));
}

}  // namespace

std::string_view NameOf(MemorySource source) {
  switch (source) {
    case MemorySource::kHost:
      return "host memory";
    case MemorySource::kDmaBuf:
      return "a dma-buf";
    case MemorySource::kProtectedDmaBuf:
      break;
  }
  return "a protected dma-buf";
}

UserMemory::UserMemory(void* memory, MemorySource source, size_t bytes, std::shared_ptr<void> owner)
    : owner_(std::move(owner)), source_(source), bytes_(bytes) {
  if (memory == nullptr) Fail("the pointer is null");
  if (source == MemorySource::kHost) {
    address_ = static_cast<std::byte*>(memory);
    return;
  }

  const int theirs = *static_cast<const int*>(memory);
  struct stat file {};
  struct statfs file_system {};
  if (fstat(theirs, &file) != 0 || fstatfs(theirs, &file_system) != 0) {
    FailWithErrno(fmt::format("cannot use descriptor {} as a dma-buf", theirs));
  }
  // Before Linux 5.3 all dma-bufs share one inode, which has no size.
  const bool shares_inode = file_system.f_type == ANON_INODE_FS_MAGIC;
  const off_t size = shares_inode ? lseek(theirs, 0, SEEK_END) : file.st_size;
  if (std::cmp_less(size, bytes)) Fail("the dma-buf has {} bytes, and {} are needed", size, bytes);
  file_system_ = file.st_dev;
  inode_ = shares_inode ? 0 : file.st_ino;
  writable_ = (fcntl(theirs, F_GETFL) & O_ACCMODE) != O_RDONLY;
  descriptor_ = fcntl(theirs, F_DUPFD_CLOEXEC, 0);
  if (descriptor_ < 0) FailWithErrno("cannot duplicate a dma-buf's descriptor");
}

UserMemory::~UserMemory() {
  if (!IsDmaBuf()) return;
  SetCpuAccess(false);
  if (address_ != nullptr) munmap(address_, bytes_);
  close(descriptor_);
}

bool UserMemory::IsSameDmaBuf(const UserMemory& other) const {
  return inode_ != 0 && inode_ == other.inode_ && file_system_ == other.file_system_;
}

bool UserMemory::Overlaps(const UserMemory& other) const {
  if (IsDmaBuf() || other.IsDmaBuf()) return IsSameDmaBuf(other);
  const std::less<> before;
  return before(address_, other.address_ + other.bytes_) && before(other.address_, address_ + bytes_);
}

std::byte* UserMemory::Address() {
  if (source_ == MemorySource::kProtectedDmaBuf) Fail("the CPU may not access protected memory");
  if (address_ == nullptr) {
    void* const mapping =
        mmap(nullptr, bytes_, PROT_READ | (writable_ ? PROT_WRITE : 0), MAP_SHARED, descriptor_, 0);
    if (mapping == MAP_FAILED) FailWithErrno("cannot map a dma-buf");
    address_ = static_cast<std::byte*>(mapping);
  }
  return address_;
}

bool UserMemory::SetCpuAccess(bool open) {
  if (!IsDmaBuf() || cpu_access_ == open) return true;
  dma_buf_sync request{};
  request.flags = open ? DMA_BUF_SYNC_START : DMA_BUF_SYNC_END;
  request.flags |= writable_ ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ;
  // A memfd does not know the request, and needs none.
  while (ioctl(descriptor_, DMA_BUF_IOCTL_SYNC, &request) != 0 && errno != ENOTTY) {
    if (errno != EINTR && errno != EAGAIN) return false;
  }
  cpu_access_ = open;
  return true;
}

void UserMemory::BeginCpuAccess() {
  Address();
  if (!SetCpuAccess(true)) FailWithErrno("cannot begin CPU access to a dma-buf");
}

void UserMemory::EndCpuAccess() {
  if (!SetCpuAccess(false)) FailWithErrno("cannot end CPU access to a dma-buf");
}

}  // namespace clfuse
