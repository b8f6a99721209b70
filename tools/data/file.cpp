#include "tools/data/file.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace clfuse::tools {
namespace {

std::ifstream OpenToRead(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) Fail("cannot read {}: it is a folder", path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("cannot read {}: {}", path.string(), std::strerror(errno));
  return file;
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream content;
  content << OpenToRead(path).rdbuf();
  return std::move(content).str();
}

std::string ReadHead(const std::filesystem::path& path, size_t bytes) {
  std::string head(bytes, '\0');
  head.resize(OpenToRead(path).read(head.data(), std::ssize(head)).gcount());
  return head;
}

void WriteFile(const std::filesystem::path& path, std::string_view content) {
  std::error_code ignored;  // opening the file gives the reason
  std::filesystem::create_directories(path.parent_path(), ignored);
  ReplaceFile(path, content);
}

std::string ExtensionOf(const std::filesystem::path& path) { return ToLower(path.extension().string()); }

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "clfuse-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) Fail("cannot create {}: {}", name, std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace clfuse::tools
