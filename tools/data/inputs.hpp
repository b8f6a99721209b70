#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/data/tensor.hpp"
#include "tools/target.hpp"

namespace clfuse::tools {

struct InputOptions {
  // FILE or NAME=FILE. A file without a name goes to the first input that has none.
  std::vector<std::string> files;
  // The numbers for black and for white. By default -1 and 1, or all of an 8-bit type's range.
  std::optional<std::pair<double, double>> range;
  uint32_t seed = 1;
  // If given, raw files are frames of this format. See ParseFrameFormat.
  std::string frame;
};

// Returns `inputs` filled from .npy files, pictures or raw files, or with seeded noise if no file is given.
// Frames are converted on `target`, so no Session may be alive.
std::vector<Tensor> ReadInputs(std::vector<Tensor> inputs, const InputOptions& options,
                               const Target& target = {});

}  // namespace clfuse::tools
