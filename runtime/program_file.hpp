#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/hash.hpp"

namespace clfuse {

using ProgramBinary = std::vector<unsigned char>;
using ProgramBinaries = std::map<Digest, ProgramBinary>;

std::string EncodePrograms(const ProgramBinaries& programs);

// Takes any bytes, and returns only programs that are intact and of this format's version.
ProgramBinaries DecodePrograms(std::string_view file);

}  // namespace clfuse
