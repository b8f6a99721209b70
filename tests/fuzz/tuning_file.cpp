#include "tuning/tuning_file.hpp"

#include <cstdlib>

// Whatever is read must read the same after it has been written again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  for (const std::string& file : {text, "clfuse-tuning-1\tGPU\t" + text}) {
    for (const auto& [key, result] : clfuse::ParseTuningFile(file, "GPU").results) {
      const clfuse::TuningResults again =
          clfuse::ParseTuningFile(clfuse::FormatTuningLine("GPU", result), "GPU").results;
      if (again.at(key).schedule != result.schedule || again.at(key).level != result.level) std::abort();
    }
  }
  return 0;
}
