#include "runtime/program_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "support/arithmetic.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace clfuse {
namespace {

namespace fs = std::filesystem;

// An entry is named by its key: ".clfp" is a program, ".clfk" leads from a kernel to one, ".clfv" is a
// verdict and ".clfn" a note.
constexpr size_t kKeyDigits = 32;
constexpr std::string_view kKernelTag = "clfuse-kernel-1 ";
// What a file takes of a disk comes in these.
constexpr uintmax_t kDiskBlockBytes = 4096;

std::string ProgramName(const StoredProgram& program) { return ToHex(program.Key()) + ".clfp"; }
std::string KernelName(const Digest& kernel) { return ToHex(kernel) + ".clfk"; }
std::string VerdictName(const Digest& probe) { return ToHex(probe) + ".clfv"; }
std::string NoteName(const Digest& key) { return ToHex(key) + ".clfn"; }
std::string NoteHead(std::string_view text) { return fmt::format("clfuse-note-1 {}\n", ToHex(Hash(text))); }

// An entry, or what a writer that died has left of one. The folder may hold the user's own files too.
bool IsEntryName(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kKeyDigits &&
         name.substr(kKeyDigits).starts_with(".clf") && name.find('/') == std::string_view::npos;
}

std::string VerdictLine(bool works) { return works ? "clfuse-probe-1 works\n" : "clfuse-probe-1 fails\n"; }
// In a cached network. Damage cannot turn one verdict into the other.
Digest VerdictHash(const Digest& probe, bool works) { return Hash(ToHex(probe) + VerdictLine(works)); }

std::optional<StoredProgram> ProgramWith(const Digest& kernel, const ProgramFile& file) {
  for (const StoredProgram& program : file.programs) {
    if (std::ranges::count(program.kernels, kernel) > 0) return program;
  }
  return std::nullopt;
}

}  // namespace

// Mali has the driver's build in the device's version, and Adreno in the driver's.
Digest BuildKey(const DeviceInfo& device, const std::string& build_options, const std::string& source) {
  return Hash(Join({device.name, device.vendor, device.version, device.driver_version, device.platform,
                    device.platform_version, build_options, source},
                   std::string_view("\0", 1)));
}

std::string OpenCacheFolder(const Options& options) {
  std::string folder = CacheFolder(options);
  if (folder.empty()) return "";
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) {
    const std::string message =
        fmt::format("programs are not cached: cannot make {}: {}", folder, error.message());
    // A service often has no home to write to, and has not asked for a cache.
    options.cache_dir.empty() ? Log(LogLevel::kInfo, "{}", message) : WarnOnce(message);
    return "";
  }
  if ((status.st_uid != geteuid() && status.st_uid != 0) || (status.st_mode & S_IWOTH) != 0) {
    WarnOnce(fmt::format(
        "programs are not cached: other users may write to {}. Set CLFUSE_CACHE_DIR to a folder of your own",
        folder));
    return "";
  }
  return folder;
}

ProgramCache::ProgramCache(const Options& options)
    : folder_(OpenCacheFolder(options)),
      folder_bytes_(static_cast<uintmax_t>(options.cache_size_mb) << 20),
      network_path_(options.cached_network_file_path),
      network_descriptor_(options.cached_file_descriptor) {
  if (network_path_.empty() && network_descriptor_ < 0) {
    if (options.save_cached_network) {
      Warn("SaveCachedNetwork has no effect without CachedNetworkFilePath or CachedFileDescriptor");
    }
    return;
  }
  saves_network_ = options.save_cached_network;
  if (saves_network_) return;
  try {
    network_ = DecodeProgramFile(network_descriptor_ >= 0 ? ReadDescriptor(network_descriptor_)
                                                          : ReadFile(network_path_));
    if (network_.programs.empty()) {
      Warn(
          "the cached network {} is missing, empty, damaged or another backend's. Set SaveCachedNetwork to "
          "write it",
          network_descriptor_ >= 0 ? fmt::format("at descriptor {}", network_descriptor_) : network_path_);
    }
  } catch (const Error& error) {
    Warn("ignoring the cached network: {}", error.what());
  }
}

std::optional<StoredProgram> ProgramCache::Find(const Digest& kernel) const {
  if (std::optional<StoredProgram> program = ProgramWith(kernel, network_)) return program;
  if (!network_.programs.empty()) {
    WarnOnce(
        "a cached network was saved for another model, shape, device, driver, options or version of clfuse. "
        "Set "
        "SaveCachedNetwork to write it again");
  }
  const std::string line = ReadEntry(KernelName(kernel));
  if (!line.starts_with(kKernelTag)) return std::nullopt;
  return ProgramWith(kernel, DecodeProgramFile(ReadEntry(std::string(Trim(line.substr(kKernelTag.size()))))));
}

void ProgramCache::Add(const std::vector<StoredProgram>& programs) const {
  if (!HasFolder() || programs.empty()) return;
  try {
    // The program first, so that another process is never led to one that is not there yet.
    for (const StoredProgram& program : programs) {
      WriteEntry(ProgramName(program), EncodeProgramFile({.programs = {program}}));
      for (const Digest& kernel : program.kernels)
        WriteEntry(KernelName(kernel), fmt::format("{}{}\n", kKernelTag, ProgramName(program)));
    }
  } catch (const Error& error) {
    Warn("a program is not cached: {}", error.what());
  }
  Shrink();
}

std::optional<bool> ProgramCache::FindVerdict(const Digest& probe) const {
  const std::string line = ReadEntry(VerdictName(probe));
  for (const bool works : {false, true}) {
    if (line == VerdictLine(works) || std::ranges::count(network_.verdicts, VerdictHash(probe, works)) > 0)
      return works;
  }
  return std::nullopt;
}

void ProgramCache::AddVerdict(const Digest& probe, bool works) try {
  added_verdicts_.insert(VerdictHash(probe, works));
  if (HasFolder() && ReadEntry(VerdictName(probe)) != VerdictLine(works))
    WriteEntry(VerdictName(probe), VerdictLine(works));
} catch (const Error& error) {
  Warn("the verdict of a probe is not cached: {}", error.what());
}

std::string ProgramCache::FindNote(const Digest& key) const {
  const std::string entry = ReadEntry(NoteName(key));
  const std::string text = entry.substr(entry.find('\n') + 1);
  return entry == NoteHead(text) + text ? text : "";
}

void ProgramCache::AddNote(const Digest& key, std::string_view text) const try {
  if (HasFolder()) WriteEntry(NoteName(key), NoteHead(text) + std::string(text));
} catch (const Error& error) {
  Warn("a note is not cached: {}", error.what());
}

void ProgramCache::SaveNetwork(std::vector<StoredProgram> programs) const try {
  const std::string bytes =
      EncodeProgramFile({std::move(programs), {added_verdicts_.begin(), added_verdicts_.end()}});
  network_descriptor_ >= 0 ? ReplaceDescriptor(network_descriptor_, bytes)
                           : ReplaceFile(network_path_, bytes);
} catch (const Error& error) {
  Warn("SaveCachedNetwork failed: {}", error.what());
}

std::string ProgramCache::ReadEntry(const std::string& name) const try {
  if (!HasFolder() || !IsEntryName(name)) return "";
  const std::string path = folder_ + "/" + name;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // Shrink goes by this time.
  return ReadFile(path);
} catch (const Error& error) {
  Warn("ignoring an entry of the cache: {}", error.what());
  return "";
}

void ProgramCache::WriteEntry(const std::string& name, std::string_view contents) const {
  ReplaceFile(folder_ + "/" + name, contents, 0600);
}

void ProgramCache::Shrink() const {
  struct Entry {
    fs::file_time_type used;
    uintmax_t bytes;
    fs::path path;
  };
  // Another process may remove any file at any time, so errors are passed over.
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; file != end; file.increment(error)) {
    if (!IsEntryName(file->path().filename().native())) continue;
    const uintmax_t bytes = file->file_size(error);
    if (!error)
      entries.push_back({file->last_write_time(error), RoundUp(bytes, kDiskBlockBytes), file->path()});
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > folder_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace clfuse
