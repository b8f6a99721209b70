#pragma once

#include "ops/builder.hpp"

// Operators on the matrices in the last two axes of their inputs. The other axes are batches.
namespace clfuse::ops {

// alpha * a b + beta * bias
struct MatMulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  // It broadcasts to the result.
  std::optional<Value> bias{};
  float alpha = 1;
  float beta = 1;
};

// Batches broadcast. A vector is a row if it is `a` and a column if it is `b`, and the result lacks that
// axis.
Value MatMul(Builder& builder, const Value& a, const Value& b, const MatMulOptions& options,
             const Type& result);

// Reads `x` as rows as long as the weights take, and gives [rows, channels]. The weights are a matrix with
// the channels along `channel_axis`, and the bias has one element for each channel.
Value FullyConnected(Builder& builder, const Value& x, const Value& weights, size_t channel_axis,
                     const std::optional<Value>& bias, const Type& result);

Value Determinant(Builder& builder, const Value& x, const Type& result);
// The transposed matrix of cofactors, in float32.
Value Adjugate(Builder& builder, const Value& x);

}  // namespace clfuse::ops
