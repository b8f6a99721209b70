#include "tuning/trial_data.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "runtime/half.hpp"

namespace clfuse {
namespace {

using ir::DataType;

template <typename T>
T ElementAs(std::span<const std::byte> tensor, size_t index) {
  T value;
  std::memcpy(&value, tensor.data() + index * sizeof value, sizeof value);
  return value;
}

double ElementAt(std::span<const std::byte> tensor, DataType type, size_t index) {
  switch (type) {
    case DataType::kF32:
      return ElementAs<float>(tensor, index);
    case DataType::kF16:
      return HalfToFloat(ElementAs<uint16_t>(tensor, index));
    case DataType::kU8:
      return ElementAs<uint8_t>(tensor, index);
    case DataType::kS8:
      return ElementAs<int8_t>(tensor, index);
    case DataType::kS16:
      return ElementAs<int16_t>(tensor, index);
    case DataType::kS32:
      return ElementAs<int32_t>(tensor, index);
    case DataType::kS64:
      return static_cast<double>(ElementAs<int64_t>(tensor, index));
  }
  return 0;
}

template <typename Draw>
void FillWith(std::span<std::byte> tensor, Draw draw) {
  for (size_t at = 0; at + sizeof(draw()) <= tensor.size(); at += sizeof(draw())) {
    const auto value = draw();
    std::memcpy(tensor.data() + at, &value, sizeof value);
  }
}

}  // namespace

void FillSeeded(std::span<std::byte> tensor, DataType type, size_t seed) {
  std::mt19937 random(seed);
  const auto real = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
  switch (type) {
    case DataType::kF32:
      return FillWith(tensor, real);
    case DataType::kF16:
      return FillWith(tensor, [&] { return FloatToHalf(real()); });
    case DataType::kU8:
    case DataType::kS8:
      return FillWith(tensor, [&] { return static_cast<uint8_t>(random()); });
    case DataType::kS16:
      return FillWith(tensor, [&] { return static_cast<int16_t>(real() * 100); });
    case DataType::kS32:
      return FillWith(tensor, [&] { return static_cast<int32_t>(real() * 100); });
    case DataType::kS64:
      return FillWith(tensor, [&] { return static_cast<int64_t>(real() * 100); });
  }
}

bool OutputsAgree(std::span<const std::byte> got, std::span<const std::byte> expected, DataType type,
                  bool fast_math) {
  if (got.size() != expected.size()) return false;
  if (std::memcmp(got.data(), expected.data(), got.size()) == 0) return true;
  if (type == DataType::kS32 || type == DataType::kS64) return false;

  const bool is_float = type == DataType::kF32 || type == DataType::kF16;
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
  if (fast_math) return worst <= 1e-2 * largest;
  return worst <= (type == DataType::kF16 ? 2e-3 : 1e-4) * largest;
}

}  // namespace clfuse
