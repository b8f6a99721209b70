#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/data/tensor.hpp"

namespace clfuse::tools {

struct NumpyArray {
  Shape shape;
  ElementType type;            // only its kind and width
  std::vector<double> values;  // row-major, whatever the file's order
};

// Reads NumPy's formats 1 to 3: floats, integers and booleans of any width and byte order.
NumpyArray DecodeNpy(std::string_view file);

// Quantized tensors are written as the float32 numbers that they stand for.
std::string EncodeNpy(const Tensor& tensor);

}  // namespace clfuse::tools
