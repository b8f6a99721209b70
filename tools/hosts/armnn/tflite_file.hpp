#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/data/tensor.hpp"

namespace clfuse::tools {

// What a .tflite file says and Arm NN's parser does not pass on. The file is not trusted.
class TfLiteFile {
 public:
  explicit TfLiteFile(std::string bytes);

  const std::string& bytes() const { return bytes_; }

  // A sentence for each kind of thing that the parser drops without a word.
  std::vector<std::string> Misreadings() const;
  // The names of those that the parser lacks.
  std::vector<std::string> CustomOperators() const;
  // The axes of an input that its signature leaves free.
  std::vector<size_t> FreeAxesOf(const std::string& input) const;

  // Writes these extents over an input's free axes, and scales the free batch of the inner tensors.
  void Resize(const std::vector<Tensor>& inputs);

 private:
  std::string bytes_;
};

}  // namespace clfuse::tools
