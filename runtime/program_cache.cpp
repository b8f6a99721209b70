#include "runtime/program_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntrySuffix = ".clfp";
constexpr size_t kKeyDigits = 32;

// An entry, or what a writer that died has left of one. The folder may hold the user's own files too.
bool IsEntryName(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kKeyDigits &&
         name.substr(kKeyDigits).starts_with(kEntrySuffix);
}

}  // namespace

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
    network_ = DecodePrograms(network_descriptor_ >= 0 ? ReadDescriptor(network_descriptor_)
                                                       : ReadFile(network_path_));
    if (network_.empty()) {
      Warn(
          "the cached network {} is missing, empty, damaged or another backend's. Set SaveCachedNetwork to "
          "write it",
          network_descriptor_ >= 0 ? fmt::format("at descriptor {}", network_descriptor_) : network_path_);
    }
  } catch (const Error& error) {
    Warn("ignoring the cached network: {}", error.what());
  }
}

ProgramBinary ProgramCache::Find(const Digest& key) const {
  if (const auto found = network_.find(key); found != network_.end()) return found->second;
  if (!network_.empty()) {
    WarnOnce(
        "a cached network was saved for another model, device, driver or options. Set SaveCachedNetwork to "
        "write it again");
  }
  if (!HasFolder()) return {};
  try {
    const std::string path = PathOf(key);
    ProgramBinaries programs = DecodePrograms(ReadFile(path));
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // Shrink goes by this time.
    return std::move(programs[key]);
  } catch (const Error& error) {
    Warn("ignoring a cached program: {}", error.what());
    return {};
  }
}

void ProgramCache::Add(const ProgramBinaries& programs) const {
  if (!HasFolder() || programs.empty()) return;
  try {
    for (const auto& program : programs) ReplaceFile(PathOf(program.first), EncodePrograms({program}), 0600);
  } catch (const Error& error) {
    Warn("a program is not cached: {}", error.what());
  }
  Shrink();
}

void ProgramCache::SaveNetwork(const ProgramBinaries& programs) const {
  try {
    if (network_descriptor_ >= 0) {
      ReplaceDescriptor(network_descriptor_, EncodePrograms(programs));
    } else {
      ReplaceFile(network_path_, EncodePrograms(programs));
    }
  } catch (const Error& error) {
    Warn("SaveCachedNetwork failed: {}", error.what());
  }
}

std::string ProgramCache::PathOf(const Digest& key) const {
  return fmt::format("{}/{}{}", folder_, ToHex(key), kEntrySuffix);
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
    if (!error) entries.push_back({file->last_write_time(error), bytes, file->path()});
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > folder_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace clfuse
