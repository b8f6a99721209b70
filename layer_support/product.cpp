#include "layer_support/product.hpp"

#include <algorithm>

namespace clfuse::lowering {
namespace {

Operand AsFactor(ir::Graph& graph, const Operand& operand, std::optional<size_t> allowed_scale_axis) {
  const auto axis = operand.encoding.ScaleAxis();
  const bool one_scale_per_sum = operand.encoding.IsQuantized() && (!axis || axis == allowed_scale_axis);
  return one_scale_per_sum ? operand : Dequantized(graph, operand);
}

int64_t LargestFactor(const Encoding& encoding) {
  return std::max(encoding.Limits().max - encoding.ZeroPoint(), encoding.ZeroPoint() - encoding.Limits().min);
}

}  // namespace

Product::Product(ir::Graph& graph, const Operand& data, const Operand& weights, size_t channel_axis,
                 int64_t terms)
    : data_(AsFactor(graph, data, std::nullopt)), weights_(AsFactor(graph, weights, channel_axis)) {
  if (data_.encoding.IsQuantized() && weights_.encoding.IsQuantized()) {
    const bool fits = LargestFactor(data_.encoding) * LargestFactor(weights_.encoding) <= INT32_MAX / terms;
    type_ = fits ? ir::ValueType::kInt : ir::ValueType::kLong;
  }
}

Expr Product::Decode(const Expr& sum, const Expr& channel) const {
  const Encoding& data = data_.encoding;
  const Encoding& weights = weights_.encoding;
  if (!weights.IsQuantized()) return data.IsQuantized() ? sum * data.ScaleAt(channel) : sum;
  if (!data.IsQuantized()) return sum * weights.ScaleAt(channel);
  return ToFloat(sum) * (data.ScaleAt(channel) * weights.ScaleAt(channel));
}

Bias::Bias(const Layer& layer, bool enabled, int64_t channels) {
  if (!enabled) return;
  const Operand bias = layer.Input(2, "the bias");
  bias.RequireVector(channels);
  bias_ = Dequantized(layer.Graph(), bias);
}

}  // namespace clfuse::lowering
