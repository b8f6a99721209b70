#include "support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "support/error.hpp"

namespace clfuse {
namespace {

constexpr off_t kLargestFile = off_t{1} << 30;

[[noreturn]] void FailOnFile(std::string_view verb, std::string_view name) {
  Fail("cannot {} {}: {}", verb, name, std::generic_category().message(errno));
}

class OpenFile {
 public:
  OpenFile(const std::string& path, int flags, mode_t mode = 0666)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (IsOpen()) close(descriptor_);
  }

  bool IsOpen() const { return descriptor_ >= 0; }
  int Get() const { return descriptor_; }

 private:
  int descriptor_;
};

std::string ReadAll(int descriptor, std::string_view name) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) FailOnFile("read", name);
  if (!S_ISREG(status.st_mode)) Fail("cannot read {}: it is not a regular file", name);
  if (status.st_size > kLargestFile) Fail("cannot read {}: it is larger than 1 GiB", name);
  std::string contents(static_cast<size_t>(status.st_size), '\0');
  size_t done = 0;
  while (done < contents.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor, contents.data() + done, contents.size() - done, static_cast<off_t>(done)));
    if (count < 0) FailOnFile("read", name);
    if (count == 0) break;
    done += static_cast<size_t>(count);
  }
  contents.resize(done);
  return contents;
}

void WriteAll(int descriptor, std::string_view contents, std::string_view name) {
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, contents.data(), contents.size()));
    if (count <= 0) FailOnFile("write", name);
    contents.remove_prefix(static_cast<size_t>(count));
  }
}

// False if the folder does not let us make or rename a file.
bool ReplaceByRenaming(const std::string& path, std::string_view contents, mode_t mode) {
  const std::string temporary = fmt::format("{}.{:08x}.tmp", path, std::random_device()());
  const OpenFile file(temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
  if (!file.IsOpen()) return false;
  try {
    WriteAll(file.Get(), contents, path);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
  if (rename(temporary.c_str(), path.c_str()) == 0) return true;
  unlink(temporary.c_str());
  return false;
}

}  // namespace

std::string ReadFile(const std::string& path) {
  const OpenFile file(path, O_RDONLY | O_NONBLOCK);  // A pipe would block until it had a writer.
  if (file.IsOpen()) return ReadAll(file.Get(), path);
  if (errno != ENOENT && errno != ENOTDIR) FailOnFile("read", path);
  return "";
}

void ReplaceFile(const std::string& path, std::string_view contents, mode_t mode) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    if (ReplaceByRenaming(path, contents, mode)) return;
  } else if (S_ISREG(status.st_mode) && access(path.c_str(), W_OK) == 0) {
    if (ReplaceByRenaming(path, contents, status.st_mode & 0777)) return;
  }
  const OpenFile file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
  if (!file.IsOpen()) FailOnFile("write", path);
  WriteAll(file.Get(), contents, path);
}

void AppendLine(const std::string& path, std::string_view line) {
  const OpenFile file(path, O_RDWR | O_CREAT | O_APPEND);
  if (!file.IsOpen()) FailOnFile("write", path);
  flock(file.Get(), LOCK_EX);  // Where there are no locks, O_APPEND alone keeps lines whole.
  char last = '\n';
  const off_t size = lseek(file.Get(), 0, SEEK_END);
  const bool mid_line = size > 0 && pread(file.Get(), &last, 1, size - 1) == 1 && last != '\n';
  WriteAll(file.Get(), fmt::format("{}{}\n", mid_line ? "\n" : "", line), path);
}

std::string ReadDescriptor(int descriptor) {
  return ReadAll(descriptor, fmt::format("descriptor {}", descriptor));
}

void ReplaceDescriptor(int descriptor, std::string_view contents) {
  const std::string name = fmt::format("descriptor {}", descriptor);
  const off_t offset = lseek(descriptor, 0, SEEK_CUR);
  if (offset < 0 || ftruncate(descriptor, 0) != 0 || lseek(descriptor, 0, SEEK_SET) != 0)
    FailOnFile("write", name);
  WriteAll(descriptor, contents, name);
  lseek(descriptor, offset, SEEK_SET);
}

}  // namespace clfuse
