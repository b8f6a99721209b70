#include "tests/harness/data.hpp"

#include <fmt/core.h>

#include <armnnUtils/FloatingPointConverter.hpp>
#include <bit>
#include <cmath>
#include <cstring>

namespace clfuse::test {
namespace {

using armnn::DataType;
using HalfConverter = armnnUtils::FloatingPointConverter;

struct StoredHalf {
  StoredHalf() = default;
  explicit StoredHalf(double value) {
    const auto single = static_cast<float>(value);
    HalfConverter::ConvertFloat32To16(&single, 1, &bits);
  }
  explicit operator double() const {
    float single = 0;
    HalfConverter::ConvertFloat16To32(&bits, 1, &single);
    return single;
  }
  uint16_t bits;
};

struct StoredBFloat {
  StoredBFloat() = default;
  explicit StoredBFloat(double value) : bits(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16U) {}
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16U); }
  uint16_t bits;
};

// Calls `visit` with a value of the C++ type that stores `type`.
template <typename Visitor>
void WithElementType(DataType type, const Visitor& visit) {
  switch (type) {
    case DataType::Float32:
      return visit(float{});
    case DataType::Float16:
      return visit(StoredHalf{});
    case DataType::BFloat16:
      return visit(StoredBFloat{});
    case DataType::QAsymmU8:
    case DataType::Boolean:
      return visit(uint8_t{});
    case DataType::QAsymmS8:
    case DataType::QSymmS8:
      return visit(int8_t{});
    case DataType::QSymmS16:
      return visit(int16_t{});
    case DataType::Signed32:
      return visit(int32_t{});
    case DataType::Signed64:
      return visit(int64_t{});
  }
}

bool IsFloating(DataType type) {
  return type == DataType::Float32 || type == DataType::Float16 || type == DataType::BFloat16;
}

Interval DefaultRange(DataType type) {
  switch (type) {
    case DataType::Boolean:
      return {0, 1};
    case DataType::QAsymmU8:
      return {0, UINT8_MAX};
    case DataType::QAsymmS8:
    case DataType::QSymmS8:
      return {INT8_MIN, INT8_MAX};
    case DataType::QSymmS16:
      return {INT16_MIN, INT16_MAX};
    default:
      return IsFloating(type) ? Interval{-1, 1} : Interval{-100, 100};
  }
}

double MeanMagnitude(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::isfinite(value) ? std::abs(value) : 0;
  return sum / static_cast<double>(values.size());
}

}  // namespace

armnn::TensorInfo Info(const Extents& shape, DataType type) {
  switch (type) {
    case DataType::QAsymmU8:
      return Info(shape, type, 0.0157F, 121);
    case DataType::QAsymmS8:
      return Info(shape, type, 0.0161F, -7);
    case DataType::QSymmS8:
      return Info(shape, type, 0.0153F);
    case DataType::QSymmS16:
      return Info(shape, type, 0.000063F);
    default:
      return Info(shape, type, 1.0F);
  }
}

armnn::TensorInfo Info(const Extents& shape, DataType type, float scale, int32_t zero_point) {
  return {static_cast<unsigned>(shape.size()), shape.data(), type, scale, zero_point};
}

Extents ExtentsOf(const armnn::TensorInfo& info) {
  Extents extents;
  for (unsigned axis = 0; axis < info.GetNumDimensions(); ++axis) extents.push_back(info.GetShape()[axis]);
  return extents;
}

armnn::TensorInfo WithShape(armnn::TensorInfo info, const Extents& shape) {
  info.SetShape({static_cast<unsigned>(shape.size()), shape.data()});
  info.SetConstant(false);
  return info;
}

Data Data::Of(const armnn::TensorInfo& info, const std::vector<double>& stored) {
  Data data = {info, std::vector<std::byte>(info.GetNumBytes())};
  WithElementType(info.GetDataType(), [&]<typename T>(T) {
    for (size_t i = 0; i < info.GetNumElements(); ++i) {
      const auto element = static_cast<T>(stored.at(stored.size() == 1 ? 0 : i));
      std::memcpy(&data.bytes[i * sizeof(T)], &element, sizeof(T));
    }
  });
  return data;
}

Data Data::Random(const armnn::TensorInfo& info, std::mt19937& random, std::optional<Interval> range) {
  const auto [low, high] = range.value_or(DefaultRange(info.GetDataType()));
  std::vector<double> stored(info.GetNumElements());
  for (double& value : stored) {
    // The standard's distributions differ between libraries; its engines do not.
    const double unit = std::ldexp(static_cast<double>(random()), -32);
    value = IsFloating(info.GetDataType()) ? low + unit * (high - low)
                                           : std::floor(low + unit * (high - low + 1));
  }
  return Of(info, stored);
}

std::vector<double> Data::Stored() const {
  std::vector<double> stored(info.GetNumElements());
  WithElementType(info.GetDataType(), [&]<typename T>(T element) {
    for (size_t i = 0; i < stored.size(); ++i) {
      std::memcpy(&element, &bytes[i * sizeof(T)], sizeof(T));
      stored[i] = static_cast<double>(element);
    }
  });
  return stored;
}

std::string Mismatch(const Data& actual, const Data& expected, Tolerance tolerance) {
  const std::vector<double> got = actual.Stored();
  const std::vector<double> wanted = expected.Stored();
  if (got.size() != wanted.size()) return fmt::format("{} elements instead of {}", got.size(), wanted.size());

  const DataType type = actual.info.GetDataType();
  const double share = type == DataType::Float32   ? tolerance.single
                       : type == DataType::Float16 ? tolerance.half
                                                   : 0;
  const double margin = actual.info.IsQuantized() ? tolerance.steps
                        : IsFloating(type)        ? tolerance.absolute
                                                  : 0;
  const double mean = MeanMagnitude(wanted);
  size_t count = 0;
  size_t first = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const bool same = got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]));
    const bool close = std::isfinite(wanted[i]) &&
                       std::abs(got[i] - wanted[i]) <= margin + share * (std::abs(wanted[i]) + mean);
    if (!same && !close && count++ == 0) first = i;
  }
  if (count == 0) return {};
  return fmt::format("{} of {} elements differ; element {} is {} instead of {}", count, got.size(), first,
                     got[first], wanted[first]);
}

}  // namespace clfuse::test
