#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clfuse::tools {

using Shape = std::vector<size_t>;

struct ElementType {
  enum class Kind : uint8_t { kFloat, kBrainFloat, kSigned, kUnsigned, kBoolean };

  // Throws for an unknown one. The names are Arm NN's, such as "Float32" and "QAsymmU8", in every host.
  static ElementType Named(std::string_view name);

  bool IsFloat() const { return kind == Kind::kFloat || kind == Kind::kBrainFloat; }
  // Of an integer type.
  double Lowest() const;
  double Highest() const;
  // The element whose bytes, least significant first, are `bits`.
  double Decode(uint64_t bits) const;
  uint64_t Encode(double value) const;

  std::string_view name = "Float32";
  Kind kind = Kind::kFloat;
  size_t width = 4;
  bool is_quantized = false;
};

// An input or output of a model, in host memory.
struct Tensor {
  // Throws past the limit on a tensor's size.
  size_t Count() const;
  size_t Bytes() const { return Count() * type.width; }
  // What one step of a quantized type stands for. Models mark plain 8-bit integers with a scale of zero.
  double Step() const { return scale == 0 ? 1 : scale; }

  std::string name;
  ElementType type;
  Shape shape;
  double scale = 0;
  double zero_point = 0;
  std::string bytes;
};

// "1x224x224x3", and "Float32 1x224x224x3".
std::string Describe(std::span<const size_t> shape);
std::string Describe(const Tensor& tensor);

// The elements as they are stored, and the numbers that they stand for. They differ for quantized types.
std::vector<double> StoredValues(const Tensor& tensor);
std::vector<double> RealValues(const Tensor& tensor);

// Throws for a value that the type cannot hold.
void SetStoredValues(Tensor& tensor, std::span<const double> values);
// Quantizes where the type is quantized. It saturates, with a warning.
void SetRealValues(Tensor& tensor, std::vector<double> values);

// How far a tensor is from what it should be. NaNs in the same places agree, and other shapes never do.
struct Distance {
  double relative = 0;  // L2 norm of the difference, over the reference's
  double largest = 0;   // between stored values, so in steps for a quantized type
};

Distance Compare(const Tensor& tensor, const Tensor& reference);
// The largest relative distance between tensors in the same place.
double LargestError(const std::vector<Tensor>& tensors, const std::vector<Tensor>& references);

}  // namespace clfuse::tools
