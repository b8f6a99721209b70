#include "hosts/onnxruntime/constant_store.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "support/arithmetic.hpp"

namespace clfuse::ort {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kLeastFileBytes = 1 << 20;

// Null if it cannot be had. The room is reserved, since a full disk would otherwise end the process.
std::shared_ptr<char> MapUnnamedFile(const std::filesystem::path& folder, size_t size) {
  const int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0) return nullptr;
  void* start = posix_fallocate(file, 0, static_cast<off_t>(size)) == 0
                    ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
  close(file);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); }};
}

}  // namespace

ConstantStore::ConstantStore(Network& network, const std::string& folder) {
  std::vector<std::pair<TensorSpec*, size_t>> offsets;
  for (TensorSpec& tensor : network.tensors) {
    if (tensor.data == nullptr) continue;
    offsets.emplace_back(&tensor, size_);
    size_ += RoundUp(tensor.Bytes(*tensor.shape), kAlignment);
  }
  if (size_ >= kLeastFileBytes) {
    std::error_code ignored;
    bytes_ = MapUnnamedFile(folder, size_);
    if (!bytes_) bytes_ = MapUnnamedFile(std::filesystem::temp_directory_path(ignored), size_);
  }
  is_mapped_ = bytes_ != nullptr;
  if (!is_mapped_) bytes_.reset(new char[size_], std::default_delete<char[]>());

  for (const auto& [tensor, offset] : offsets) {
    std::memcpy(bytes_.get() + offset, tensor->data.get(), tensor->Bytes(*tensor->shape));
    tensor->data = {bytes_, bytes_.get() + offset};
  }
  Evict();
}

void ConstantStore::Evict() const {
  if (is_mapped_) madvise(bytes_.get(), size_, MADV_DONTNEED);
}

}  // namespace clfuse::ort
