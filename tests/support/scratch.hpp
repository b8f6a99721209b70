#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/error.hpp"
#include "support/files.hpp"

namespace clfuse::test {

// A new folder that is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "clfuse_test_XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) Fail("cannot make {}", path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::string& Path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// Takes what the process writes to standard error, which is where the log goes.
class CapturedLog {
 public:
  CapturedLog() : original_(dup(STDERR_FILENO)), file_(std::tmpfile()) { dup2(fileno(file_), STDERR_FILENO); }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog() {
    dup2(original_, STDERR_FILENO);
    close(original_);
    std::fclose(file_);
  }

  std::string Text() const { return ReadDescriptor(fileno(file_)); }

 private:
  int original_;
  std::FILE* file_;
};

inline size_t Occurrences(const std::string& text, const std::string& piece) {
  size_t count = 0;
  for (size_t at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1)) ++count;
  return count;
}

}  // namespace clfuse::test

#define CHECK_CONTAINS(text, piece)                                                      \
  do {                                                                                   \
    const std::string& searched = (text);                                                \
    CHECK_MESSAGE(searched.find(piece) != std::string::npos, "not in this: ", searched); \
  } while (false)
