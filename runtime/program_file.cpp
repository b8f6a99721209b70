#include "runtime/program_file.hpp"

#include <cstring>

#include "runtime/program_file_generated.h"

namespace clfuse {
namespace {

constexpr uint32_t kProgramFileVersion = 1;

stored::Hash128 ToStored(const Digest& digest) { return {digest.high, digest.low}; }

// It covers the key too, or a damaged offset could give one program's binary to another.
Digest ChecksumOf(const Digest& key, const unsigned char* binary, size_t bytes) {
  const Digest hash = Hash(binary, bytes);
  return {hash.high ^ key.high, hash.low ^ key.low};
}

// The verifier does not check that a struct is aligned.
Digest FromStored(const stored::Hash128* field) {
  stored::Hash128 hash;
  std::memcpy(static_cast<void*>(&hash), reinterpret_cast<const char*>(field), sizeof hash);
  return {hash.high(), hash.low()};
}

}  // namespace

std::string EncodePrograms(const ProgramBinaries& programs) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<stored::Program>> entries;
  for (const auto& [key, binary] : programs) {
    const stored::Hash128 stored_key = ToStored(key);
    const stored::Hash128 checksum = ToStored(ChecksumOf(key, binary.data(), binary.size()));
    entries.push_back(stored::CreateProgramDirect(builder, &stored_key, &binary, &checksum));
  }
  stored::FinishProgramFileBuffer(builder,
                                  stored::CreateProgramFileDirect(builder, kProgramFileVersion, &entries));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

ProgramBinaries DecodePrograms(std::string_view file) {
  if (file.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return {};
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(file.data()), file.size());
  if (!stored::VerifyProgramFileBuffer(verifier)) return {};
  const stored::ProgramFile* root = stored::GetProgramFile(file.data());
  if (root->version() != kProgramFileVersion) return {};

  ProgramBinaries programs;
  size_t total = 0;
  for (const stored::Program* program : *root->programs()) {
    const flatbuffers::Vector<uint8_t>& binary = *program->binary();
    // Entries that share their bytes could make a small file cost any time and memory.
    total += binary.size();
    if (total > file.size()) return {};
    const Digest key = FromStored(program->key());
    if (ChecksumOf(key, binary.data(), binary.size()) != FromStored(program->checksum())) continue;
    programs[key].assign(binary.data(), binary.data() + binary.size());
  }
  return programs;
}

}  // namespace clfuse
