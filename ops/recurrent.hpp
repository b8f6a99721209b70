#pragma once

#include "ops/activation.hpp"

// The recurrent cells with one state. Like Lstm, they compute in float32, and give the states after every
// step, [batch, steps, units], from `x`, [batch, steps, inputs], and the state before the first.
namespace clfuse::ops {

// The weights of all gates of a cell, one gate after the other along the first axis.
struct RecurrentWeights {
  Value input;      // [gates * units, inputs]
  Value recurrent;  // [gates * units, units]
  std::optional<Value> input_bias{};
  std::optional<Value> recurrent_bias{};
};

struct RecurrentOptions {
  Activation activation = {Activation::Function::kTanh};
  // Bounds what the activations take, if positive.
  float clip = 0;
  // [batch]. A sequence whose length is less than the steps keeps its last state.
  std::optional<Value> lengths{};
};

Value Rnn(Builder& builder, const RecurrentWeights& weights, const Value& x, const Value& initial,
          const RecurrentOptions& options);

struct GruGates {
  Activation activation = {Activation::Function::kSigmoid};
  // Whether the reset gate scales the product with the state, as in cuDNN, or the state itself.
  bool reset_after_product = false;
};

// The gates are update, reset and candidate.
Value Gru(Builder& builder, const RecurrentWeights& weights, const Value& x, const Value& initial,
          const RecurrentOptions& options, const GruGates& gates);

// `states` with zeros at the steps past each sequence's length.
Value ZeroPastLengths(Builder& builder, const Value& states, const Value& lengths);

}  // namespace clfuse::ops
