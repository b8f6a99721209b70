#include "layer_support/encoding.hpp"

#include <algorithm>
#include <armnn/TypesUtils.hpp>
#include <bit>
#include <cmath>

#include "layer_support/tensors.hpp"
#include "support/error.hpp"

namespace clfuse::lowering {
namespace {

using armnn::DataType;

// Keeps every difference from a zero point within 17 bits, and so every sum of products within 64.
constexpr int32_t kZeroPointLimit = 1 << 15;

int16_t NearestBFloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = std::isnan(value) ? bits | 0x400000U : bits + 0x7fffU + ((bits >> 16U) & 1U);
  return static_cast<int16_t>(rounded >> 16U);
}

}  // namespace

ir::DataType StorageOf(DataType type) {
  switch (type) {
    case DataType::Float32:
      return ir::DataType::kF32;
    case DataType::Float16:
      return ir::DataType::kF16;
    case DataType::QAsymmU8:
    case DataType::Boolean:
      return ir::DataType::kU8;
    case DataType::QAsymmS8:
    case DataType::QSymmS8:
      return ir::DataType::kS8;
    case DataType::QSymmS16:
    case DataType::BFloat16:
      return ir::DataType::kS16;
    case DataType::Signed32:
      return ir::DataType::kS32;
    case DataType::Signed64:
      return ir::DataType::kS64;
  }
  Fail<Unsupported>("data type {} is unknown", static_cast<int>(type));
}

Encoding::Encoding(ir::Graph& graph, const armnn::TensorInfo& info, std::string name)
    : name_(std::move(name)), type_(info.GetDataType()) {
  if (!IsQuantized() && type_ != DataType::Signed32) return;

  std::vector<float> scales = info.GetQuantizationScales();
  // A Signed32 tensor is scaled when it is a bias. Otherwise its scale is 1, or 0 for "none".
  if (scales.empty() || (!IsQuantized() && scales == std::vector{0.0F})) scales = {1.0F};
  scale_ = scales[0];
  zero_point_ = IsQuantized() ? info.GetQuantizationOffset() : 0;

  for (const float scale : scales) {
    if (!std::isfinite(scale) || scale <= 0)
      fault_ = fmt::format("the scale {}, not a positive number", scale);
  }
  if (zero_point_ < -kZeroPointLimit || zero_point_ > kZeroPointLimit) {
    fault_ = fmt::format("the zero point {}, beyond 16 bits", zero_point_);
  }
  if (scales.size() == 1) return;

  const unsigned rank = info.GetNumDimensions();
  // Converters leave the weights' axis on the bias.
  const auto named_axis = rank == 1 ? armnn::Optional<unsigned>(0U) : info.GetQuantizationDim();
  const unsigned axis = named_axis.has_value() ? named_axis.value() : rank;
  if (axis >= rank || info.GetShape()[axis] != scales.size()) {
    fault_ = fmt::format("{} scales, which do not fit its axis {}", scales.size(), axis);
  }
  axis_ = std::min(axis, rank - 1);
  const ir::Shape shape = {std::ssize(scales)};
  axis_scales_ = AddTable(graph, shape, std::move(scales));
}

bool Encoding::IsQuantized() const { return armnn::IsQuantizedType(type_); }

bool Encoding::Matches(const Encoding& other) const {
  if (type_ != other.type_) return false;
  return !IsQuantized() ||
         (!axis_ && !other.axis_ && scale_ == other.scale_ && zero_point_ == other.zero_point_);
}

void Encoding::RequireType(bool allowed, std::string_view expected) const {
  Require(allowed, "{} has the type {}, not {}", name_, armnn::GetDataTypeName(type_), expected);
}

void Encoding::RequireSound() const { Require(fault_.empty(), "{} has {}", name_, fault_); }

float Encoding::Scale() const {
  RequireSound();
  Require(!axis_, "{} has {} scales, not one", name_, ir::ElementCount(axis_scales_.shape));
  return scale_;
}

ir::Expr Encoding::ScaleAt(const ir::Expr& position) const {
  RequireSound();
  return axis_ ? axis_scales_({position}) : ir::Parameter(scale_);
}

ir::Expr Encoding::ScaleOf(const ir::Index& at) const {
  return axis_ && *axis_ < at.size() ? ScaleAt(at[*axis_]) : ir::Parameter(Scale());
}

int32_t Encoding::ZeroPoint() const {
  RequireSound();
  return zero_point_;
}

ir::Range Encoding::Limits() const {
  if (type_ == DataType::QAsymmU8) return {0, UINT8_MAX};
  if (type_ == DataType::QSymmS16) return {INT16_MIN, INT16_MAX};
  return {INT8_MIN, INT8_MAX};
}

ir::Expr Encoding::Centered(const ir::Expr& stored) const {
  return ZeroPoint() == 0 ? stored : stored - ir::Parameter(zero_point_);
}

ir::Expr Encoding::Decode(const ir::Expr& stored, const ir::Index& at) const {
  if (IsFloat()) return stored;
  RequireType(IsQuantized() || type_ == DataType::Signed32, "a float, a quantized type or Signed32");
  return ir::ToFloat(Centered(stored)) * ScaleOf(at);
}

ir::Expr Encoding::DecodeExactly(const ir::Expr& stored, const ir::Index& at) const {
  if (type_ == DataType::Float16) return ir::RoundToHalf(stored);
  if (type_ == DataType::Boolean) return ir::Convert(stored, ir::ValueType::kBool);
  if (IsInteger() && !axis_ && scale_ == 1) return stored;
  return Decode(stored, at);
}

ir::Expr Encoding::Encode(const ir::Expr& value, const ir::Index& at) const {
  if (!IsQuantized()) {
    const bool truth = type_ == DataType::Boolean && value->type == ir::ValueType::kBool;
    RequireType(IsFloat() || IsInteger() || truth, "a float, a quantized type or an integer");
    return ir::Convert(value, ir::ValueTypeOf(Storage()));
  }
  ir::Expr steps = ir::Round(ir::ToFloat(value) / ScaleOf(at));
  if (zero_point_ != 0) steps = steps + ir::Parameter(static_cast<float>(zero_point_));
  return ir::ToInt(ir::Clamp(steps, static_cast<float>(Limits().min), static_cast<float>(Limits().max)));
}

ir::Expr Encoding::EncodeConstant(float value) const {
  if (type_ == DataType::BFloat16) return NearestBFloat16(value);
  if (type_ == DataType::Boolean) return value != 0 ? 1 : 0;
  if (!IsQuantized()) return Encode(value, {});
  Require(!std::isnan(value), "{} is quantized and cannot hold NaN", name_);
  const float steps = std::round(value / Scale()) + static_cast<float>(zero_point_);
  const auto [low, high] = Limits();
  return ir::Parameter(
      static_cast<int32_t>(std::clamp(steps, static_cast<float>(low), static_cast<float>(high))));
}

Encoding Encoding::Unscaled() const {
  Encoding unscaled;
  unscaled.name_ = name_;
  unscaled.type_ = type_;
  return unscaled;
}

Encoding Encoding::WithScaleAxis(size_t axis) const {
  Encoding moved = *this;
  moved.axis_ = axis;
  return moved;
}

}  // namespace clfuse::lowering
