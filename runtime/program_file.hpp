#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/hash.hpp"

namespace clfuse {

using ProgramBinary = std::vector<unsigned char>;

struct StoredProgram {
  // The keys of the kernels in it.
  std::vector<Digest> kernels;
  ProgramBinary binary;

  Digest Key() const { return Hash(kernels.data(), kernels.size() * sizeof(Digest)); }
  bool operator==(const StoredProgram&) const = default;
};

struct ProgramFile {
  std::vector<StoredProgram> programs;
  std::vector<Digest> verdicts;

  bool operator==(const ProgramFile&) const = default;
};

std::string EncodeProgramFile(const ProgramFile& file);

// Takes any bytes, and returns only programs that are intact and of this format's version. One whose list of
// kernels is missing or damaged has no kernels.
ProgramFile DecodeProgramFile(std::string_view bytes);

}  // namespace clfuse
