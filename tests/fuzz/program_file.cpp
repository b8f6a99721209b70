#include "runtime/program_file.hpp"

#include <cstdlib>

namespace {

void CheckRoundTrip(const std::string& file) {
  const clfuse::ProgramFile read = clfuse::DecodeProgramFile(file);
  if (clfuse::DecodeProgramFile(clfuse::EncodeProgramFile(read)) != read) std::abort();
}

}  // namespace

// The input is read as a file, and then as changes to a valid one, since no fuzzer finds a checksum.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  CheckRoundTrip({data, data + size});
  std::string file = clfuse::EncodeProgramFile(
      {.programs = {{{{1, 2}}, {3, 4, 5}}, {{{6, 7}}, {8}}}, .verdicts = {{9, 10}}});
  for (size_t i = 0; i + 1 < size; i += 2) file[data[i] % file.size()] = static_cast<char>(data[i + 1]);
  CheckRoundTrip(file);
  return 0;
}
