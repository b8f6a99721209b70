#pragma once

#include <optional>
#include <vector>

#include "layer_support/layer.hpp"

namespace clfuse::lowering {

// One gate of an LSTM cell. All tensors hold real numbers.
struct LstmGate {
  Tensor input_weights;
  Tensor recurrent_weights;
  Tensor bias;
  std::optional<Tensor> peephole;
  std::optional<Tensor> norm_weights;
  // The quantized layers round the gate's sum to this.
  std::optional<Encoding> precision;
};

// The cell of all four LSTM layers. It computes in Float32 and rounds where a quantized layer's definition
// does. Its tensors are [batch, steps, ...], so that one description serves a single step and the body of a
// scan.
struct LstmCell {
  // Positions in `gates`. Without an input gate, the complement of the forget gate stands in for it.
  static constexpr size_t kCandidate = 0;
  static constexpr size_t kForget = 1;
  static constexpr size_t kOutput = 2;
  static constexpr size_t kInput = 3;

  struct Step {
    Tensor output;
    Tensor cell;
  };

  // The input's share of every gate's sum, [batch, steps, gates, units]. It does not depend on the state.
  Tensor ProjectInput(ir::Graph& graph, const Tensor& input) const;
  // All gates' recurrent weights, [gates, units, outputs].
  Tensor RecurrentWeights(ir::Graph& graph) const;
  Step Advance(ir::Graph& graph, const Tensor& projected_input, const Tensor& recurrent_weights,
               const Tensor& previous_output, const Tensor& previous_cell) const;

  std::vector<LstmGate> gates;
  std::optional<Tensor> projection_weights;
  std::optional<Tensor> projection_bias;
  // Android's numbering: 0 none, 1 ReLU, 3 ReLU6, 4 tanh, 6 sigmoid.
  uint32_t activation = 4;
  // No clipping unless positive.
  float cell_clip = 0;
  float projection_clip = 0;
  std::optional<Encoding> cell_precision;
  std::optional<Encoding> hidden_precision;
};

}  // namespace clfuse::lowering
