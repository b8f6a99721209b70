#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/data/free_axes.hpp"
#include "tools/data/scaling.hpp"
#include "tools/data/tensor.hpp"

namespace clfuse::tools {

struct InputOptions {
  // FILE or NAME=FILE. A file without a name goes to the first input that has none.
  std::vector<std::string> files;
  // See FreeAxes.
  std::vector<std::string> shapes;
  std::optional<unsigned> batch;
  Scaling scaling;
  uint32_t seed = 1;
  // If given, raw files are a camera's frames, with which this fills an input.
  std::function<void(std::string_view file, Tensor& input)> convert_frame;
};

// Returns the inputs, filled from .npy files, pictures or raw files, or with seeded noise if no file is
// given. A free axis that no option settles takes its extent from the file.
std::vector<Tensor> ReadInputs(const std::vector<DeclaredInput>& declared, const InputOptions& options);

// Returns `outputs` with the values of the .npy or raw files, given as for inputs. If all files are named,
// some outputs may go without, and are left empty.
std::vector<std::optional<Tensor>> ReadExpected(const std::vector<Tensor>& outputs,
                                                const std::vector<std::string>& files);

}  // namespace clfuse::tools
