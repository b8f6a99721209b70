#include "tools/data/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/error.hpp"
#include "support/half.hpp"
#include "support/log.hpp"

namespace clfuse::tools {
namespace {

static_assert(std::endian::native == std::endian::little);

using enum ElementType::Kind;

constexpr ElementType kElementTypes[] = {
    {"Float16", kFloat, 2},        {"Float32", kFloat, 4},           {"Float64", kFloat, 8},
    {"BFloat16", kBrainFloat, 2},  {"Boolean", kBoolean, 1},         {"Signed8", kSigned, 1},
    {"Signed16", kSigned, 2},      {"Signed32", kSigned, 4},         {"Signed64", kSigned, 8},
    {"Unsigned8", kUnsigned, 1},   {"Unsigned16", kUnsigned, 2},     {"Unsigned32", kUnsigned, 4},
    {"Unsigned64", kUnsigned, 8},  {"QAsymmU8", kUnsigned, 1, true}, {"QAsymmS8", kSigned, 1, true},
    {"QSymmS8", kSigned, 1, true}, {"QSymm16", kSigned, 2, true},    {"QAsymmU16", kUnsigned, 2, true},
};

// The engine's limit.
constexpr double kMostElements = 1 << 30;

}  // namespace

ElementType ElementType::Named(std::string_view name) {
  const auto* const found = std::ranges::find(kElementTypes, name, &ElementType::name);
  if (found == std::end(kElementTypes)) Fail("the command cannot handle tensors of the type {}", name);
  return *found;
}

double ElementType::Lowest() const { return kind == kSigned ? -std::exp2(8.0 * width - 1) : 0; }

double ElementType::Highest() const { return kind == kBoolean ? 1 : Lowest() + std::exp2(8.0 * width) - 1; }

double ElementType::Decode(uint64_t bits) const {
  const size_t unused = 64 - 8 * width;
  if (kind == kSigned) return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  if (kind == kBrainFloat) return BfloatToFloat(static_cast<uint16_t>(bits));
  if (kind != kFloat) return static_cast<double>(bits);
  if (width == 2) return HalfToFloat(static_cast<uint16_t>(bits));
  return width == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

uint64_t ElementType::Encode(double value) const {
  if (kind == kSigned) return static_cast<uint64_t>(static_cast<int64_t>(value));
  if (kind == kBrainFloat) return FloatToBfloat(static_cast<float>(value));
  if (kind != kFloat) return static_cast<uint64_t>(value);
  if (width == 2) return FloatToHalf(static_cast<float>(value));
  return width == 8 ? std::bit_cast<uint64_t>(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
}

size_t Tensor::Count() const {
  double count = 1;
  for (const size_t extent : shape) count *= static_cast<double>(extent);
  if (count > kMostElements) Fail("'{}' would be {}, and may have 2^30 elements", name, Describe(shape));
  return static_cast<size_t>(count);
}

std::string Describe(std::span<const size_t> shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string Describe(const Tensor& tensor) {
  return fmt::format("{} {}", tensor.type.name, Describe(tensor.shape));
}

std::vector<double> StoredValues(const Tensor& tensor) {
  std::vector<double> values(tensor.Count());
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &tensor.bytes[i * tensor.type.width], tensor.type.width);
    values[i] = tensor.type.Decode(bits);
  }
  return values;
}

std::vector<double> RealValues(const Tensor& tensor) {
  std::vector<double> values = StoredValues(tensor);
  if (tensor.type.is_quantized) {
    for (double& value : values) value = (value - tensor.zero_point) * tensor.Step();
  }
  return values;
}

void SetStoredValues(Tensor& tensor, std::span<const double> values) {
  if (!tensor.type.IsFloat()) {
    const double lowest = tensor.type.Lowest(), highest = tensor.type.Highest();
    for (const double value : values) {
      if (value == std::round(value) && value >= lowest && value < highest + 1) continue;
      Fail("'{}' is {}, which cannot hold {}", tensor.name, Describe(tensor), value);
    }
  }
  tensor.bytes.resize(tensor.Bytes());
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = tensor.type.Encode(values[i]);
    std::memcpy(&tensor.bytes[i * tensor.type.width], &bits, tensor.type.width);
  }
}

void SetRealValues(Tensor& tensor, std::vector<double> values) {
  if (tensor.type.is_quantized) {
    const double lowest = tensor.type.Lowest(), highest = tensor.type.Highest();
    size_t saturated = 0;
    for (double& value : values) {
      const double steps = std::round(value / tensor.Step()) + tensor.zero_point;
      value = std::clamp(steps, lowest, highest);
      // A range that is symmetric about zero misses its top by one step.
      if (std::abs(steps - value) > 1) ++saturated;
    }
    if (saturated > 0) {
      Warn("{} of the {} values for '{}' saturate: as {}, it holds only {:.4g} to {:.4g}", saturated,
           values.size(), tensor.name, tensor.type.name, (lowest - tensor.zero_point) * tensor.Step(),
           (highest - tensor.zero_point) * tensor.Step());
    }
  }
  SetStoredValues(tensor, values);
}

Distance Compare(const Tensor& tensor, const Tensor& reference) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (tensor.shape != reference.shape) return {kInfinity, kInfinity};
  const std::vector<double> got = StoredValues(tensor), wanted = StoredValues(reference);
  const double zero = reference.type.is_quantized ? reference.zero_point : 0;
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
