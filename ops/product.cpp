#include "ops/product.hpp"

#include <algorithm>

#include "ops/conversion.hpp"

namespace clfuse::ops {

Product::Factor::Factor(Builder& builder, const Operand& operand) : value(operand.value) {
  value.RequireType(!value.type.IsBool(), "a number");
  if (!value.type.IsQuantized()) return;
  const Quantization& quantization = value.type.SoundQuantization();
  // Weights quantized by block are large, so they stay narrow and are decoded where they are read.
  if (quantization.axis && quantization.block > 0) return;
  const bool one_scale = !quantization.scales || ir::ElementCount(quantization.scales->shape) == 1;
  scales_sum = BitsOf(value.type.element) <= 16 && (one_scale || quantization.axis == operand.free_axis);
  if (!scales_sum) value = Dequantized(builder, value);
}

Expr Product::Factor::At(const Index& at, ir::ValueType type) const {
  return Convert(scales_sum ? value.type.Centered(value.stored(at), at) : value.Exactly(at), type);
}

bool Product::Factor::HasUnitScale() const {
  return !scales_sum || (!value.type.quantization->scales && value.type.quantization->scale == 1);
}

std::optional<int64_t> Product::Factor::Bound() const {
  const Type& type = value.type;
  if (!scales_sum && !(type.IsPlainInteger() && BitsOf(type.element) <= 16)) return std::nullopt;
  const auto [low, high] = LimitsOf(type.element);
  if (scales_sum && type.quantization->zero_points) return high - low;
  const int64_t zero_point = scales_sum ? type.quantization->zero_point : 0;
  return std::max(high - zero_point, zero_point - low);
}

Product::Product(Builder& builder, const Operand& data, const Operand& weights, int64_t terms)
    : data_(builder, data), weights_(builder, weights) {
  if (Data().type.IsPlainInteger() && Weights().type.IsPlainInteger()) {
    type_ = std::max(ir::ValueTypeOf(Data().type.Storage()), ir::ValueTypeOf(Weights().type.Storage()));
  } else if (data_.Bound() && weights_.Bound()) {
    const bool fits = *data_.Bound() * *weights_.Bound() <= INT32_MAX / std::max<int64_t>(terms, 1);
    type_ = fits ? ir::ValueType::kInt : ir::ValueType::kLong;
  }
}

ir::DataType Product::OperandType() const {
  const bool halves = Data().stored.type == ir::DataType::kF16 && Weights().stored.type == ir::DataType::kF16;
  return halves ? ir::DataType::kF16 : ir::DataType::kF32;
}

Expr Product::PaddedDataFactor(const Index& at) const {
  return Select(Inside(at, Data().Extents()), DataFactor(at), Convert(Expr(0), type_));
}

Expr Product::Decode(const Expr& sum, const Expr& row, const Expr& channel, const Type& result) const {
  if (result.IsPlainInteger() && data_.HasUnitScale() && weights_.HasUnitScale()) return sum;
  if (!weights_.scales_sum) return data_.scales_sum ? sum * data_.Scale(row) : sum;
  if (!data_.scales_sum) return sum * weights_.Scale(channel);
  return ToFloat(sum) * (data_.Scale(row) * weights_.Scale(channel));
}

ChannelBias::ChannelBias(Builder& builder, const std::optional<Value>& bias, int64_t channels) {
  if (!bias) return;
  bias->RequireCount(channels);
  bias_ = bias->type.IsPlainInteger() ? *bias : Dequantized(builder, *bias);
}

Expr ChannelBias::AddTo(const Expr& value, const Expr& channel) const {
  return bias_ ? value + bias_->stored(ir::Unflatten(channel, bias_->Extents())) : value;
}

}  // namespace clfuse::ops
