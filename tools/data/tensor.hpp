#pragma once

#include <armnn/Tensor.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace clfuse::tools {

// An input or output of a model, in host memory.
struct Tensor {
  std::string name;
  armnn::TensorInfo info;
  std::string bytes;
};

std::vector<size_t> ShapeOf(const armnn::TensorInfo& info);

// "1x224x224x3", and "Float32 1x224x224x3".
std::string Describe(std::span<const size_t> shape);
std::string Describe(const armnn::TensorInfo& info);

bool IsFloat(const armnn::TensorInfo& info);

// The elements as they are stored, and the numbers that they stand for. They differ for quantized types.
std::vector<double> StoredValues(const Tensor& tensor);
std::vector<double> RealValues(const Tensor& tensor);

// Throws for a value that the type cannot hold.
void SetStoredValues(Tensor& tensor, std::span<const double> values);
// Quantizes, with saturation, where the type is quantized.
void SetRealValues(Tensor& tensor, std::vector<double> values);

// Floats are uniform in [-1, 1], quantized values cover their range, and integers are 0 or 1, valid as
// indices.
void FillWithNoise(Tensor& tensor, uint32_t seed);

// How far a tensor is from what it should be. NaNs in the same places agree.
struct Distance {
  double relative = 0;  // L2 norm of the difference, over the reference's
  double largest = 0;   // between stored values, so in steps for a quantized type
};

Distance Compare(const Tensor& tensor, const Tensor& reference);
// The largest relative distance between tensors in the same place.
double LargestError(const std::vector<Tensor>& tensors, const std::vector<Tensor>& references);

}  // namespace clfuse::tools
