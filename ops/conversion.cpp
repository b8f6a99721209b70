#include "ops/conversion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clfuse::ops {
namespace {

// The number that all elements of a known `value` have.
template <typename T>
std::optional<T> KnownUniform(Builder& builder, const Value& value) {
  const std::optional<std::vector<T>> elements = builder.Known<T>(value);
  if (!elements || elements->empty()) return std::nullopt;
  if (std::ranges::count(*elements, elements->front()) != std::ssize(*elements)) return std::nullopt;
  return elements->front();
}

}  // namespace

Type QuantizedType(Builder& builder, Element element, const Shape& shape, size_t axis,
                   std::vector<float> scales, int32_t zero_point, Rounding rounding, std::string_view name) {
  Require(!scales.empty(), "{} has no scale", name);
  const auto faulty = std::ranges::find_if(scales, [](float s) { return !std::isfinite(s) || s <= 0; });
  Type type =
      QuantizedType(element, faulty == scales.end() ? scales[0] : *faulty, zero_point, rounding, name);
  const int64_t count = std::ssize(scales);
  if (count == 1) return type;
  Quantization& quantization = *type.quantization;
  if (axis >= shape.size() || shape[axis] != count) {
    quantization.fault = fmt::format("{} has {} scales, which do not fit its axis {}", name, count, axis);
  } else if (quantization.fault.empty()) {
    quantization.axis = axis;
    quantization.scales = builder.Table({count}, std::move(scales)).stored;
  }
  return type;
}

Type QuantizedType(Builder& builder, Element element, const Shape& shape,
                   const QuantizationTensors& tensors) {
  const Value& scale = tensors.scale;
  const std::optional<Value>& zero_point = tensors.zero_point;
  scale.RequireType(scale.type.IsFloat(), "a float");
  if (zero_point) zero_point->RequireType(zero_point->type.IsPlainInteger(), "an integer");
  Require(tensors.block >= 0, "the block size is {}", tensors.block);

  Type type = QuantizedType(element, 1, 0, tensors.rounding);
  Quantization& quantization = *type.quantization;
  quantization.scales = scale.stored;
  if (zero_point) quantization.zero_points = zero_point->stored;
  if (scale.Count() != 1 || (zero_point && zero_point->Count() != 1)) {
    quantization.axis = ResolveAxis(tensors.axis, shape);
    quantization.block = tensors.block;
  }
  type.RequireFit(shape);

  const float known_scale = builder.KnownScalar(scale).value_or(0);
  if (known_scale > 0 && std::isfinite(known_scale)) {
    quantization.scale = known_scale;
    quantization.scales.reset();
  }
  if (zero_point && quantization.block > 0) return type;  // There are too many to look through.
  const std::optional<int64_t> known_zero = zero_point ? KnownUniform<int64_t>(builder, *zero_point) : 0;
  if (known_zero && *known_zero >= INT16_MIN && *known_zero <= UINT16_MAX) {
    quantization.zero_point = static_cast<int32_t>(*known_zero);
    quantization.zero_points.reset();
  }
  if (type.HasFixedQuantization()) quantization.axis.reset();
  return type;
}

Value ConvertTo(Builder& builder, const Value& x, const Type& result) {
  if (x.type.Matches(result)) return x;
  const auto stored = [&](const Index& at) { return x.Transcode(at, result, at); };
  return builder.Store(x.Extents(), result, stored).Named(x.name);
}

Value Dequantized(Builder& builder, const Value& x) {
  return x.type.IsFloat() ? x : ConvertTo(builder, x, Element::kF32);
}

DynamicallyQuantized QuantizeDynamically(Builder& builder, const Value& x) {
  const auto extreme = [&](ir::Reducer reducer) {
    const Tensor best = ReduceOver(builder.Graph(), reducer, x.Extents(), AxisRange(0, x.Rank()), x);
    return Accumulate(reducer, 0.0F, best(Index(x.Rank())));
  };
  const Expr low = extreme(ir::Reducer::kMin);
  const Expr high = extreme(ir::Reducer::kMax);
  const Value scale = builder.Compute(
      {}, Element::kF32, [&](const Index&) { return Select(Equal(low, high), 1.0F, (high - low) / 255.0F); });
  const Value zero_point = builder.Compute(
      {}, Element::kU8, [&](const Index&) { return RoundToEven(Clamp(-low / scale({}), 0.0F, 255.0F)); });
  const Type type = QuantizedType(builder, Element::kU8, x.Extents(), {scale, zero_point});
  return {ConvertTo(builder, x, type).Unquantized(), scale, zero_point};
}

Value Cast(Builder& builder, const Value& x, Element result, const CastOptions& options) {
  Value stored = x.Unquantized();
  if (x.type.element == result) return stored;
  const Type type = result;
  return builder.Compute(x.Extents(), type, [&](const Index& at) {
    Expr value = stored.Exactly(at);
    if (!type.StoresIntegers()) return type.IsBool() ? Convert(value, ir::ValueType::kBool) : value;
    if (x.type.IsFloat()) {
      if (options.rounding != Rounding::kTowardZero) value = Rounded(value, options.rounding);
      value = Convert(value, ir::ValueTypeOf(type.Storage()));
    }
    const auto [low, high] = LimitsOf(result);
    return options.saturate ? Clamp(value, IntegerLiteral(low), IntegerLiteral(high)) : value;
  });
}

Value Fill(Builder& builder, const Shape& shape, float number, const Type& result) {
  return builder.Store(shape, result, [&](const Index& at) { return result.EncodeConstant(number, at); });
}

Value Sequence(Builder& builder, const Value& start, const Value& step, int64_t count, const Type& result) {
  start.RequireCount(1);
  step.RequireCount(1);
  return builder.Compute({count}, result, [&](const Index& at) {
    return start.Exactly(Index(start.Rank())) + at[0] * step.Exactly(Index(step.Rank()));
  });
}

Value Integers(Builder& builder, const std::vector<int64_t>& numbers, Element result) {
  const Shape shape = {std::ssize(numbers)};
  if (result == Element::kS64) return builder.Table(shape, numbers);
  Require(std::ranges::all_of(numbers, std::in_range<int32_t, int64_t>), "the numbers {} are past 32 bits",
          Describe(numbers));
  return Cast(builder, builder.Table(shape, std::vector<int32_t>(numbers.begin(), numbers.end())), result);
}

Value FakeQuantize(Builder& builder, const Value& x, float low, float high, int64_t steps) {
  Require(low < high && steps > 0, "there are {} steps from {} to {}", steps, low, high);
  const auto count = static_cast<float>(steps);
  const float scale = (high - low) / count;
  const float zero = std::round(std::clamp(-low / scale, 0.0F, count));
  const float first = -zero * scale;
  return builder.Compute(x.Extents(), x.type, [&](const Index& at) {
    return Round((Clamp(x(at), first, (count - zero) * scale) - first) * (1 / scale)) * scale + first;
  });
}

Value Bucketize(Builder& builder, const Value& x, std::vector<float> boundaries) {
  Require(std::ranges::is_sorted(boundaries), "the boundaries do not ascend");
  const Shape count = {std::ssize(boundaries)};
  const Value table = builder.Table(count, std::move(boundaries));
  const auto passes = [&](const Index& at, const Index& tap) { return ToInt(!(x(at) < table(tap))); };
  return {builder.Graph().AddReduction(ir::Reducer::kSum, x.Extents(), table.Extents(), passes),
          Element::kS32};
}

}  // namespace clfuse::ops
