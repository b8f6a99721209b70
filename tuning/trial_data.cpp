#include "tuning/trial_data.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "compiler/ir/scalar.hpp"

namespace clfuse {
namespace {

using ir::DataType;

double ElementAt(std::span<const std::byte> tensor, DataType type, size_t index) {
  const ir::Scalar value = ReadElement(tensor.data(), type, static_cast<int64_t>(index));
  return ValueTypeOf(type) == ir::ValueType::kFloat ? value.real : static_cast<double>(value.integer);
}

}  // namespace

void FillSeeded(std::span<std::byte> tensor, DataType type, size_t seed) {
  std::mt19937 random(seed);
  for (int64_t i = 0; i < std::ssize(tensor) / static_cast<int64_t>(SizeOf(type)); ++i) {
    const float real = std::uniform_real_distribution<float>(-1, 1)(random);
    const int64_t integer =
        SizeOf(type) == 1 ? static_cast<uint8_t>(random()) : static_cast<int64_t>(real * 100);
    WriteElement(tensor.data(), HeldAs(type), i, {integer, real});
  }
}

bool OutputsAgree(std::span<const std::byte> got, std::span<const std::byte> expected, DataType type,
                  bool fast_math) {
  if (got.size() != expected.size()) return false;
  if (std::memcmp(got.data(), expected.data(), got.size()) == 0) return true;
  const bool is_float = ValueTypeOf(type) == ir::ValueType::kFloat;
  if (!is_float && SizeOf(type) > 2) return false;

  const size_t count = got.size() / ir::SizeOf(type);
  double largest = 0;
  double worst = 0;
  size_t differing = 0;
  for (size_t i = 0; i < count; ++i) {
    const double a = ElementAt(got, type, i);
    const double b = ElementAt(expected, type, i);
    if (std::isfinite(b)) largest = std::max(largest, std::abs(b));
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (!std::isfinite(a - b)) return false;
    worst = std::max(worst, std::abs(a - b));
    ++differing;
  }
  // A quantized value that lies on a tie may round either way, but few do.
  if (!is_float) return worst <= 1 && differing <= count / 100;
  if (fast_math || type == DataType::kBF16) return worst <= 1e-2 * largest;
  return worst <= (type == DataType::kF16 ? 2e-3 : 1e-4) * largest;
}

}  // namespace clfuse
