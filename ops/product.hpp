#pragma once

#include "ops/builder.hpp"

namespace clfuse::ops {

// The arithmetic of a sum of products of data and weights, whatever their types.
//
// Scales are applied once to the sum, so two quantized operands multiply as integers, in 64 bits where 32
// could overflow. An operand whose scales vary within the sum is decoded first.
class Product {
 public:
  struct Operand {
    Value value;
    // An axis that is not summed over, and along which the scales may therefore vary.
    std::optional<size_t> free_axis{};
  };

  // `terms` is the length of a sum.
  Product(Builder& builder, const Operand& data, const Operand& weights, int64_t terms);

  const Value& Data() const { return data_.value; }
  const Value& Weights() const { return weights_.value; }
  bool IsInteger() const { return type_ != ir::ValueType::kFloat; }
  // What a contraction of the factors declares.
  ir::DataType OperandType() const;

  // The two factors of a term, from elements of Data() and Weights().
  Expr DataFactor(const Index& at) const { return data_.At(at, type_); }
  Expr WeightFactor(const Index& at) const { return weights_.At(at, type_); }
  // The same, or zero outside the data.
  Expr PaddedDataFactor(const Index& at) const;

  // The number that a sum stands for, given the positions along the operands' free axes. It is an integer if
  // `result` is one and no scale changes it.
  Expr Decode(const Expr& sum, const Expr& row, const Expr& channel, const Type& result) const;

 private:
  struct Factor {
    Factor(Builder& builder, const Operand& operand);

    Expr At(const Index& at, ir::ValueType type) const;
    Expr Scale(const Expr& position) const { return value.type.Scale(Index(value.Rank(), position)); }
    bool HasUnitScale() const;
    // A bound on its magnitude, if it is an integer of up to 16 bits.
    std::optional<int64_t> Bound() const;

    Value value;
    // Whether its scale is left for the sum.
    bool scales_sum = false;
  };

  Factor data_;
  Factor weights_;
  ir::ValueType type_ = ir::ValueType::kFloat;
};

// An optional vector with one element for each output channel.
class ChannelBias {
 public:
  ChannelBias(Builder& builder, const std::optional<Value>& bias, int64_t channels);

  Expr AddTo(const Expr& value, const Expr& channel) const;

 private:
  std::optional<Value> bias_;
};

}  // namespace clfuse::ops
