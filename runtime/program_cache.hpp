#pragma once

#include <cstdint>
#include <string>

#include "runtime/program_file.hpp"
#include "support/options.hpp"

namespace clfuse {

// Where one network's built programs are kept between processes: the cache folder, and the application's own
// cached network. Nothing on disk makes it throw; at worst it warns, and a program is built again.
class ProgramCache {
 public:
  explicit ProgramCache(const Options& options);

  // Empty if there is none.
  ProgramBinary Find(const Digest& key) const;

  bool HasFolder() const { return !folder_.empty(); }
  // Adds to the folder, and then brings it back under its size.
  void Add(const ProgramBinaries& programs) const;

  bool SavesNetwork() const { return saves_network_; }
  void SaveNetwork(const ProgramBinaries& programs) const;

 private:
  std::string PathOf(const Digest& key) const;
  void Shrink() const;

  std::string folder_;
  uintmax_t folder_bytes_ = 0;
  std::string network_path_;
  int network_descriptor_ = -1;
  bool saves_network_ = false;
  ProgramBinaries network_;
};

// CacheFolder, made if need be. "" if that fails, or if another user could plant code in it.
std::string OpenCacheFolder(const Options& options);

}  // namespace clfuse
