#include "ops/type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse::ops {
namespace {

struct ElementRow {
  std::string_view name;
  ir::DataType storage;
  int bits;
  ir::Range limits{};
};

const ElementRow& RowOf(Element element) {
  using enum ir::DataType;
  // In the order of the enumeration.
  static constexpr std::array<ElementRow, 13> kRows = {{
      {"float32", kF32, 32},
      {"float16", kF16, 16},
      {"bfloat16", kBF16, 16},
      {"bool", kU8, 8, {0, 1}},
      {"uint4", kU4, 4, {0, 15}},
      {"int4", kS4, 4, {-8, 7}},
      {"uint8", kU8, 8, {0, UINT8_MAX}},
      {"int8", kS8, 8, {INT8_MIN, INT8_MAX}},
      {"uint16", kU16, 16, {0, UINT16_MAX}},
      {"int16", kS16, 16, {INT16_MIN, INT16_MAX}},
      {"uint32", kU32, 32, {0, UINT32_MAX}},
      {"int32", kS32, 32, {INT32_MIN, INT32_MAX}},
      {"int64", kS64, 64, {INT64_MIN, INT64_MAX}},
  }};
  return kRows.at(static_cast<size_t>(element));
}

// The element of `parameters`, the scales or the zero points, that applies at `at`.
Expr ParameterAt(const Quantization& quantization, const Tensor& parameters, const Index& at) {
  if (ir::ElementCount(parameters.shape) == 1) return parameters(Index(parameters.shape.size()));
  const size_t axis = quantization.axis.value_or(at.size());
  Require(axis < at.size(), "a tensor has {} scales, not one", ir::ElementCount(parameters.shape));
  if (quantization.block == 0) return parameters({at[axis]});
  return parameters(With(at, axis, FloorDiv(at[axis], quantization.block)));
}

// The low bits of `value`, as an `element`.
Expr Wrapped(const Expr& value, Element element) {
  const auto [low, high] = LimitsOf(element);
  const bool fits = value->type == ir::ValueType::kInt && value->range.min >= low && value->range.max <= high;
  if (fits || element == Element::kS32 || element == Element::kS64) return value;
  return BitAnd(value - low, IntegerLiteral(high - low)) + low;
}

}  // namespace

std::string_view NameOf(Element element) { return RowOf(element).name; }
int BitsOf(Element element) { return RowOf(element).bits; }
ir::Range LimitsOf(Element element) { return RowOf(element).limits; }

Expr IntegerLiteral(int64_t value) {
  return std::in_range<int32_t>(value) ? Expr(value) : ir::LongLiteral(value);
}

Expr Rounded(const Expr& value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kHalfAwayFromZero:
      return Round(value);
    case Rounding::kHalfToEven:
      return RoundToEven(value);
    case Rounding::kHalfUp:
      return Select(value - Floor(value) >= 0.5F, Ceil(value), Floor(value));
    case Rounding::kHalfDown:
      return Select(Ceil(value) - value >= 0.5F, Floor(value), Ceil(value));
    case Rounding::kDown:
      return Floor(value);
    case Rounding::kUp:
      return Ceil(value);
    case Rounding::kTowardZero:
      break;
  }
  return Select(value < 0.0F, Ceil(value), Floor(value));
}

float Rounded(float value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kHalfAwayFromZero:
      return std::round(value);
    case Rounding::kHalfToEven:
      return std::nearbyint(value);
    case Rounding::kHalfUp:
      return value - std::floor(value) >= 0.5F ? std::ceil(value) : std::floor(value);
    case Rounding::kHalfDown:
      return std::ceil(value) - value >= 0.5F ? std::floor(value) : std::ceil(value);
    case Rounding::kDown:
      return std::floor(value);
    case Rounding::kUp:
      return std::ceil(value);
    case Rounding::kTowardZero:
      break;
  }
  return std::trunc(value);
}

bool Type::HasFixedQuantization() const {
  return quantization && !quantization->scales && !quantization->zero_points;
}

bool Type::Matches(const Type& other) const {
  if (element != other.element || IsQuantized() != other.IsQuantized()) return false;
  if (!IsQuantized()) return true;
  const auto key = [](const Quantization& q) {
    return std::tuple(std::bit_cast<uint32_t>(q.scale), q.zero_point, q.scales.value_or(Tensor()).id,
                      q.zero_points.value_or(Tensor()).id, q.axis, q.block);
  };
  return key(*quantization) == key(*other.quantization);
}

void Type::RequireFit(const Shape& shape) const {
  if (!QuantizedAxis()) return;
  const Quantization& q = SoundQuantization();
  const size_t axis = ResolveAxis(static_cast<int64_t>(*q.axis), shape);
  const Shape expected = q.block == 0 ? Shape{shape[axis]} : With(shape, axis, CeilDiv(shape[axis], q.block));
  for (const std::optional<Tensor>& parameters : {q.scales, q.zero_points}) {
    if (!parameters || ir::ElementCount(parameters->shape) == 1) continue;
    Require(parameters->shape == expected, "scales or zero points of the shape {} do not fit axis {} of {}",
            Describe(parameters->shape), axis, Describe(shape));
  }
}

ir::DataType Type::PackedStorage() const { return RowOf(element).storage; }

ir::DataType Type::Storage() const {
  if (element == Element::kU4) return ir::DataType::kU8;
  return element == Element::kS4 ? ir::DataType::kS8 : PackedStorage();
}

const Quantization& Type::SoundQuantization() const {
  Require(IsQuantized(), "a tensor of the type {} is not quantized", NameOf(element));
  Require(quantization->fault.empty(), "{}", quantization->fault);
  return *quantization;
}

Expr Type::Scale(const Index& at) const {
  const Quantization& q = SoundQuantization();
  return q.scales ? ParameterAt(q, *q.scales, at) : ir::Parameter(q.scale);
}

Expr Type::Centered(const Expr& stored, const Index& at) const {
  if (!IsQuantized()) return stored;
  const Quantization& q = SoundQuantization();
  if (q.zero_points) return stored - ParameterAt(q, *q.zero_points, at);
  return q.zero_point == 0 ? stored : stored - ir::Parameter(q.zero_point);
}

Expr Type::Decode(const Expr& stored, const Index& at) const {
  return IsQuantized() ? ToFloat(Centered(stored, at)) * Scale(at) : ToFloat(stored);
}

Expr Type::Encode(const Expr& number, const Index& at) const {
  const ir::ValueType value_type = ir::ValueTypeOf(Storage());
  if (!IsQuantized()) {
    Require(!IsBool() || number->type == ir::ValueType::kBool, "the result has the type bool, not a number");
    const Expr value = Convert(number, value_type);
    return StoresIntegers() ? Wrapped(value, element) : value;
  }
  const Quantization& q = SoundQuantization();
  Expr steps = Rounded(ToFloat(number) / Scale(at), q.rounding);
  if (q.zero_points) steps = steps + ToFloat(ParameterAt(q, *q.zero_points, at));
  if (q.zero_point != 0) steps = steps + ir::Parameter(static_cast<float>(q.zero_point));
  const auto [low, high] = LimitsOf(element);
  const Expr value = Convert(Clamp(steps, static_cast<float>(low), static_cast<float>(high)), value_type);
  // As a float, the greatest uint32 rounds up.
  return element == Element::kU32 ? Min(value, IntegerLiteral(high)) : value;
}

Expr Type::EncodeConstant(float number, const Index& at) const {
  if (IsBool()) return number != 0 ? 1 : 0;
  if (!HasFixedQuantization() || BitsOf(element) > 16) return Encode(number, at);
  Require(!std::isnan(number), "a quantized tensor cannot hold NaN");
  const Quantization& q = SoundQuantization();
  const float steps = Rounded(number / q.scale, q.rounding) + static_cast<float>(q.zero_point);
  const auto [low, high] = LimitsOf(element);
  return ir::Parameter(
      static_cast<int32_t>(std::clamp(steps, static_cast<float>(low), static_cast<float>(high))));
}

Type QuantizedType(Element element, float scale, int32_t zero_point, Rounding rounding,
                   std::string_view name) {
  Require(Type(element).StoresIntegers(), "{} has the type {}, which cannot be quantized", name,
          NameOf(element));
  Quantization quantization = {.scale = scale, .zero_point = zero_point, .rounding = rounding};
  if (!std::isfinite(scale) || scale <= 0)
    quantization.fault = fmt::format("{} has the scale {}, not a positive number", name, scale);
  // Keeps every difference from a zero point within 17 bits, and so every sum of products within 64.
  if (zero_point < INT16_MIN || zero_point > UINT16_MAX)
    quantization.fault = fmt::format("{} has the zero point {}, beyond 16 bits", name, zero_point);
  return {element, std::move(quantization)};
}

}  // namespace clfuse::ops
