#include "tools/target.hpp"

#include <armnn/BackendRegistry.hpp>
#include <filesystem>

namespace clfuse::tools {

std::string Target::Folder() const {
  if (!folder.empty()) return std::filesystem::absolute(folder);
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() /
         (backends.front() == "ClFuse" ? "beside" : "backends");
}

bool Target::IsOurs() const {
  return preload.empty() && std::filesystem::exists(Folder() + "/ClFuse_" + backends.front() + "_backend.so");
}

void ForgetPreloaded(const Target& target) {
  if (!target.preload.empty()) armnn::BackendRegistryInstance().Deregister(target.backends.front());
}

}  // namespace clfuse::tools
