#pragma once

#include <armnn/Tensor.hpp>
#include <cstddef>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace clfuse::test {

using Extents = std::vector<unsigned>;

// A quantized type gets a scale and zero point that span about [-2, 2].
armnn::TensorInfo Info(const Extents& shape, armnn::DataType type = armnn::DataType::Float32);
armnn::TensorInfo Info(const Extents& shape, armnn::DataType type, float scale, int32_t zero_point = 0);
Extents ExtentsOf(const armnn::TensorInfo& info);
// The same type and quantization in another shape.
armnn::TensorInfo WithShape(armnn::TensorInfo info, const Extents& shape);

struct Interval {
  double low = -1;
  double high = 1;
};

// A tensor's elements in host memory.
struct Data {
  // `stored` are the elements as they are stored, not dequantized. One value fills the tensor.
  static Data Of(const armnn::TensorInfo& info, const std::vector<double>& stored);
  // Uniform over `range` of stored values. By default floats span [-1, 1], integers [-100, 100] and other
  // types all their values.
  static Data Random(const armnn::TensorInfo& info, std::mt19937& random, std::optional<Interval> range = {});

  std::vector<double> Stored() const;

  armnn::TensorInfo info;
  std::vector<std::byte> bytes;
};

// How far a result may be from the expected one. Integers and booleans are always exact.
struct Tolerance {
  // For floats, as a share of the expected element's magnitude plus the tensor's mean magnitude.
  double single = 2e-5;
  double half = 2e-3;
  // For quantized types.
  int steps = 1;
  // For floats, on top of the share.
  double absolute = 0;
};
inline constexpr Tolerance kExact = {0, 0, 0};

// Empty if they agree; otherwise how many elements differ, and the first of them. NaN agrees only with NaN.
std::string Mismatch(const Data& actual, const Data& expected, Tolerance tolerance = {});

}  // namespace clfuse::test
