#pragma once

#include "layer_support/layer.hpp"

namespace clfuse::lowering {

// The arithmetic of a sum of products of data and weights, whatever their types.
//
// Scales are applied once to the sum, so two quantized operands multiply as integers, in 64 bits where 32
// could overflow. An operand whose scales vary within the sum is dequantized first.
class Product {
 public:
  // `channel_axis` is the axis of the weights that selects the output channel. `terms` is the length of a
  // sum.
  Product(ir::Graph& graph, const Operand& data, const Operand& weights, size_t channel_axis, int64_t terms);

  const Operand& Data() const { return data_; }
  const Operand& Weights() const { return weights_; }

  // The two factors of a term, from stored elements of Data() and Weights().
  Expr DataFactor(const Expr& stored) const { return Convert(data_.encoding.Centered(stored), type_); }
  Expr WeightFactor(const Expr& stored) const { return Convert(weights_.encoding.Centered(stored), type_); }
  Expr Zero() const { return Convert(Expr(0), type_); }

  // The real number that a sum stands for.
  Expr Decode(const Expr& sum, const Expr& channel) const;

 private:
  Operand data_;
  Operand weights_;
  ir::ValueType type_ = ir::ValueType::kFloat;
};

// Input 2 of a layer that may have a bias for each of its output channels.
class Bias {
 public:
  Bias(const Layer& layer, bool enabled, int64_t channels);

  Expr AddTo(const Expr& value, const Expr& channel) const {
    return bias_ ? value + bias_->At(channel) : value;
  }

 private:
  std::optional<Operand> bias_;
};

}  // namespace clfuse::lowering
