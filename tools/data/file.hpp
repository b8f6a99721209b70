#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace clfuse::tools {

// These throw an Error that names the file and the system's reason. Writing creates the folders on the way.
std::string ReadFile(const std::filesystem::path& path);
// Up to so many of its first bytes.
std::string ReadHead(const std::filesystem::path& path, size_t bytes);
void WriteFile(const std::filesystem::path& path, std::string_view content);

// In lower case, with the dot.
std::string ExtensionOf(const std::filesystem::path& path);

// A private folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace clfuse::tools
