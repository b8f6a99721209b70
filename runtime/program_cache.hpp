#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/device_list.hpp"
#include "runtime/program_file.hpp"
#include "support/options.hpp"

namespace clfuse {

// Names the outcome of building `source` with `build_options` by this device's present driver.
Digest BuildKey(const DeviceInfo& device, const std::string& build_options, const std::string& source);

// Where built kernels and the verdicts of probes are kept between processes: the cache folder, and the
// application's own cached network. Nothing on disk makes it throw; at worst it warns, and the work is done
// again.
class ProgramCache {
 public:
  explicit ProgramCache(const Options& options);

  // Any program that holds the kernel.
  std::optional<StoredProgram> Find(const Digest& kernel) const;

  bool HasFolder() const { return !folder_.empty(); }
  // Adds to the folder, and then brings it back under its size.
  void Add(const std::vector<StoredProgram>& programs) const;

  // Whether a probe gave the right answer.
  std::optional<bool> FindVerdict(const Digest& probe) const;
  void AddVerdict(const Digest& probe, bool works);

  // Any text that the folder is to keep. "" if there is none, or it is damaged.
  std::string FindNote(const Digest& key) const;
  void AddNote(const Digest& key, std::string_view text) const;

  bool SavesNetwork() const { return saves_network_; }
  // With the verdicts that have been added.
  void SaveNetwork(std::vector<StoredProgram> programs) const;

 private:
  // "" if it cannot be read. Reading a file counts as using it.
  std::string ReadEntry(const std::string& name) const;
  void WriteEntry(const std::string& name, std::string_view contents) const;
  void Shrink() const;

  std::string folder_;
  uintmax_t folder_bytes_ = 0;
  std::string network_path_;
  int network_descriptor_ = -1;
  bool saves_network_ = false;
  ProgramFile network_;
  std::set<Digest> added_verdicts_;
};

// CacheFolder, made if need be. "" if that fails, or if another user could plant code in it.
std::string OpenCacheFolder(const Options& options);

}  // namespace clfuse
