#include "tools/data/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <armnn/TypesUtils.hpp>
#include <armnnUtils/FloatingPointConverter.hpp>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "support/error.hpp"

namespace clfuse::tools {
namespace {

struct Half {
  Half() = default;
  explicit Half(double value) {
    const auto single = static_cast<float>(value);
    armnnUtils::FloatingPointConverter::ConvertFloat32To16(&single, 1, &bits);
  }
  explicit operator double() const {
    float single = 0;
    armnnUtils::FloatingPointConverter::ConvertFloat16To32(&bits, 1, &single);
    return single;
  }
  uint16_t bits;
};

struct BrainFloat {
  BrainFloat() = default;
  explicit BrainFloat(double value) : bits(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16) {}
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
  uint16_t bits;
};

// Calls `visit` with a value of the C++ type that stores the tensor's elements.
template <typename Visitor>
auto VisitElement(const armnn::TensorInfo& info, const Visitor& visit) {
  using enum armnn::DataType;
  switch (info.GetDataType()) {
    case Float32:
      return visit(float{});
    case Float16:
      return visit(Half{});
    case BFloat16:
      return visit(BrainFloat{});
    case Signed32:
      return visit(int32_t{});
    case Signed64:
      return visit(int64_t{});
    case QSymmS16:
      return visit(int16_t{});
    case QAsymmS8:
    case QSymmS8:
      return visit(int8_t{});
    default:
      return visit(uint8_t{});
  }
}

// Of an integer type.
std::pair<double, double> StoredRange(const armnn::TensorInfo& info) {
  return VisitElement(info, []<typename T>(T) {
    return std::pair(static_cast<double>(std::numeric_limits<T>::lowest()),
                     static_cast<double>(std::numeric_limits<T>::max()));
  });
}

// Models mark plain 8-bit integers with a scale of zero.
double StepOf(const armnn::TensorInfo& info) {
  const double scale = info.GetQuantizationScale();
  return scale == 0 ? 1 : scale;
}

}  // namespace

std::vector<size_t> ShapeOf(const armnn::TensorInfo& info) {
  std::vector<size_t> shape(info.GetNumDimensions());
  for (unsigned axis = 0; axis < shape.size(); ++axis) shape[axis] = info.GetShape()[axis];
  return shape;
}

std::string Describe(std::span<const size_t> shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string Describe(const armnn::TensorInfo& info) {
  return fmt::format("{} {}", armnn::GetDataTypeName(info.GetDataType()), Describe(ShapeOf(info)));
}

bool IsFloat(const armnn::TensorInfo& info) {
  return VisitElement(info, []<typename T>(T) { return !std::is_integral_v<T>; });
}

std::vector<double> StoredValues(const Tensor& tensor) {
  std::vector<double> values(tensor.info.GetNumElements());
  VisitElement(tensor.info, [&](auto element) {
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, &tensor.bytes[i * sizeof element], sizeof element);
      values[i] = static_cast<double>(element);
    }
  });
  return values;
}

std::vector<double> RealValues(const Tensor& tensor) {
  std::vector<double> values = StoredValues(tensor);
  if (tensor.info.IsQuantized()) {
    for (double& value : values) value = (value - tensor.info.GetQuantizationOffset()) * StepOf(tensor.info);
  }
  return values;
}

void SetStoredValues(Tensor& tensor, std::span<const double> values) {
  if (!IsFloat(tensor.info)) {
    const auto [lowest, highest] = StoredRange(tensor.info);
    for (const double value : values) {
      if (value == std::round(value) && value >= lowest && value < highest + 1) continue;
      Fail("'{}' is {}, which cannot hold {}", tensor.name, Describe(tensor.info), value);
    }
  }
  tensor.bytes.resize(tensor.info.GetNumBytes());
  VisitElement(tensor.info, [&]<typename T>(T) {
    for (size_t i = 0; i < values.size(); ++i) {
      const auto element = static_cast<T>(values[i]);
      std::memcpy(&tensor.bytes[i * sizeof element], &element, sizeof element);
    }
  });
}

void SetRealValues(Tensor& tensor, std::vector<double> values) {
  if (tensor.info.IsQuantized()) {
    const auto [lowest, highest] = StoredRange(tensor.info);
    for (double& value : values) {
      const double steps = std::round(value / StepOf(tensor.info)) + tensor.info.GetQuantizationOffset();
      value = std::clamp(steps, lowest, highest);
    }
  }
  SetStoredValues(tensor, values);
}

void FillWithNoise(Tensor& tensor, uint32_t seed) {
  const auto [lowest, highest] = tensor.info.IsQuantized() ? StoredRange(tensor.info) : std::pair(0.0, 1.0);
  const bool is_float = IsFloat(tensor.info);
  std::mt19937 random(seed);
  std::vector<double> values(tensor.info.GetNumElements());
  for (double& value : values) {
    const double unit = std::ldexp(static_cast<double>(random()), -32);
    value = is_float ? 2 * unit - 1 : lowest + std::floor(unit * (highest - lowest + 1));
  }
  SetStoredValues(tensor, values);
}

Distance Compare(const Tensor& tensor, const Tensor& reference) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<double> got = StoredValues(tensor), wanted = StoredValues(reference);
  const double zero = reference.info.IsQuantized() ? reference.info.GetQuantizationOffset() : 0;
  double error = 0, norm = 0, largest = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(wanted[i])) norm += (wanted[i] - zero) * (wanted[i] - zero);
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double difference = std::abs(got[i] - wanted[i]);
    if (!std::isfinite(difference)) return {kInfinity, kInfinity};
    error += difference * difference;
    largest = std::max(largest, difference);
  }
  return {error == 0 ? 0 : std::sqrt(error / norm), largest};
}

double LargestError(const std::vector<Tensor>& tensors, const std::vector<Tensor>& references) {
  double error = 0;
  for (size_t i = 0; i < tensors.size(); ++i)
    error = std::max(error, Compare(tensors[i], references[i]).relative);
  return error;
}

}  // namespace clfuse::tools
