#include "runtime/program_file.hpp"

#include <cstring>

#include "runtime/program_file_generated.h"

namespace clfuse {
namespace {

constexpr uint32_t kProgramFileVersion = 1;

stored::Hash128 ToStored(const Digest& digest) { return {digest.high, digest.low}; }

// It covers the key too, or a damaged offset could give one program's binary to another.
Digest ChecksumOf(const Digest& key, const ProgramBinary& binary) {
  const Digest hash = Hash(binary.data(), binary.size());
  return {hash.high ^ key.high, hash.low ^ key.low};
}

// The verifier does not check that a struct is aligned.
Digest FromStored(const stored::Hash128* field) {
  stored::Hash128 hash;
  std::memcpy(static_cast<void*>(&hash), reinterpret_cast<const char*>(field), sizeof hash);
  return {hash.high(), hash.low()};
}

std::vector<stored::Hash128> ToStored(const std::vector<Digest>& digests) {
  std::vector<stored::Hash128> list;
  for (const Digest& digest : digests) list.push_back(ToStored(digest));
  return list;
}

std::vector<Digest> FromStored(const flatbuffers::Vector<const stored::Hash128*>* list) {
  std::vector<Digest> digests;
  for (size_t i = 0; list != nullptr && i < list->size(); ++i) digests.push_back(FromStored(list->Get(i)));
  return digests;
}

}  // namespace

std::string EncodeProgramFile(const ProgramFile& file) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<stored::Program>> entries;
  for (const StoredProgram& program : file.programs) {
    const stored::Hash128 key = ToStored(program.Key());
    const stored::Hash128 checksum = ToStored(ChecksumOf(program.Key(), program.binary));
    const std::vector<stored::Hash128> kernels = ToStored(program.kernels);
    entries.push_back(stored::CreateProgramDirect(builder, &key, &program.binary, &checksum, &kernels));
  }
  const std::vector<stored::Hash128> verdicts = ToStored(file.verdicts);
  stored::FinishProgramFileBuffer(
      builder, stored::CreateProgramFileDirect(builder, kProgramFileVersion, &entries, &verdicts));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

ProgramFile DecodeProgramFile(std::string_view bytes) {
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return {};
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  if (!stored::VerifyProgramFileBuffer(verifier)) return {};
  const stored::ProgramFile* root = stored::GetProgramFile(bytes.data());
  if (root->version() != kProgramFileVersion) return {};

  ProgramFile file{.verdicts = FromStored(root->verdicts())};
  size_t total = 0;
  for (const stored::Program* entry : *root->programs()) {
    const flatbuffers::Vector<uint8_t>& binary = *entry->binary();
    StoredProgram program{FromStored(entry->kernels()), {binary.data(), binary.data() + binary.size()}};
    // Entries that share their bytes could make a small file cost any time and memory.
    total += program.binary.size() + program.kernels.size() * sizeof(Digest);
    if (total > bytes.size()) return {};
    const Digest key = FromStored(entry->key());
    if (ChecksumOf(key, program.binary) != FromStored(entry->checksum())) continue;
    if (program.Key() != key) program.kernels.clear();
    file.programs.push_back(std::move(program));
  }
  return file;
}

}  // namespace clfuse
