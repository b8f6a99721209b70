#pragma once

#include "ops/activation.hpp"

namespace clfuse::ops {

// One gate of an LSTM cell. All tensors may have any type, and stand for their real numbers.
struct LstmGate {
  Value input_weights;      // [units, inputs]
  Value recurrent_weights;  // [units, outputs]
  // The rest are [units].
  Value bias;
  std::optional<Value> peephole{};
  // Normalizes the gate's sum before the bias is added.
  std::optional<Value> norm_weights{};
  // A quantized cell rounds the gate's sum to this.
  std::optional<Type> precision{};
};

// It computes in float32, and rounds where a quantized cell's definition does.
struct LstmCell {
  // Positions in `gates`. Without an input gate, the complement of the forget gate stands in for it.
  static constexpr size_t kCandidate = 0;
  static constexpr size_t kForget = 1;
  static constexpr size_t kOutput = 2;
  static constexpr size_t kInput = 3;

  std::vector<LstmGate> gates{};
  std::optional<Value> projection_weights{};  // [outputs, units]
  std::optional<Value> projection_bias{};     // [outputs]
  Activation gate_activation = {Activation::Function::kSigmoid};
  Activation candidate_activation = {Activation::Function::kTanh};
  Activation cell_activation = {Activation::Function::kTanh};
  // No clipping unless positive. The first is for what the gates' activations take.
  float gate_clip = 0;
  float cell_clip = 0;
  float projection_clip = 0;
  std::optional<Type> cell_precision{};
  std::optional<Type> hidden_precision{};
};

struct LstmState {
  Value output;
  Value cell;
};

// The float32 states after every step, [batch, steps, ...], from `x`, [batch, steps, inputs], and the states
// before the first, [batch, ...]. A sequence whose length is less than the steps keeps its last state.
LstmState Lstm(Builder& builder, const LstmCell& cell, const Value& x, const LstmState& initial,
               const std::optional<Value>& lengths = {});

// [batch, ...] from [batch, steps, ...].
Value LastStep(Builder& builder, const Value& states);

}  // namespace clfuse::ops
