// Recurrent operators. Their states are variables, which they read and write in every run.

#include <array>

#include "hosts/litert/node.hpp"
#include "ops/conversion.hpp"
#include "ops/join.hpp"
#include "ops/lstm.hpp"
#include "ops/movement.hpp"
#include "ops/recurrent.hpp"
#include "ops/svdf.hpp"

namespace clfuse::litert {
namespace {

// The quantized kernels add integer biases at the scales that the converter wrote for them.
Value RealInput(const Node& node, size_t i) {
  const Value value = node.HybridWeights(i);
  value.RequireType(value.type.IsFloat() || value.type.IsQuantized(), "a float or a quantized one");
  return value;
}

std::optional<Value> OptionalRealInput(const Node& node, size_t i) {
  return node.HasInput(i) ? std::optional(RealInput(node, i)) : std::nullopt;
}

// Between [steps, batch, ...] and [batch, steps, ...].
Value SwapIf(Builder& b, bool time_major, const Value& sequence) {
  sequence.RequireRank(3);
  return time_major ? Transpose(b, sequence, {1, 0, 2}) : sequence;
}

Value StateOf(Builder& b, const Node& node, size_t input, const Value& sequence) {
  return Reshape(b, RealInput(node, input), {sequence.Extents()[0], -1});
}

// Where the inputs of one LSTM cell begin.
struct CellInputs {
  size_t weights;
  size_t states;
  std::optional<size_t> norms{};
};

constexpr CellInputs kSingleCell = {.weights = 1, .states = 18, .norms = 20};

ops::LstmCell CellOf(const Node& node, const CellInputs& inputs, const abi::CellParams& p) {
  // The host lists each kind of weights in this order of gates. The candidate has no peephole.
  enum Gate : size_t { kInput, kForget, kCandidate, kOutput };
  const size_t first = inputs.weights;
  const size_t recurrent = first + 4;
  const size_t peepholes = first + 8;
  const size_t biases = first + 11;
  const size_t projection = first + 15;

  ops::LstmCell cell = {.projection_weights = OptionalRealInput(node, projection),
                        .projection_bias = OptionalRealInput(node, projection + 1),
                        .candidate_activation = Translate(p.activation),
                        .cell_activation = Translate(p.activation),
                        .cell_clip = p.cell_clip,
                        .projection_clip = p.proj_clip};
  for (const Gate gate : {kCandidate, kForget, kOutput, kInput}) {
    if (gate == kInput && !node.HasInput(first)) break;
    ops::LstmGate& added = cell.gates.emplace_back(ops::LstmGate{
        RealInput(node, first + gate), RealInput(node, recurrent + gate), RealInput(node, biases + gate)});
    if (gate != kCandidate) added.peephole = OptionalRealInput(node, peepholes + std::min(gate, kCandidate));
    if (inputs.norms) added.norm_weights = OptionalRealInput(node, *inputs.norms + gate);
    if (added.norm_weights) added.precision = node.IntermediateType(gate);
  }
  if (const Type state = node.Input(inputs.states + 1).type; state.IsQuantized()) {
    Require(p.activation == abi::Activation::kTanh, "it is quantized, and its activation is not tanh");
    cell.cell_precision = state;
    cell.hidden_precision =
        cell.projection_weights ? node.IntermediateType(4) : node.Input(inputs.states).type;
  }
  return cell;
}

// From and to [batch, steps, ...].
Value RunCell(Builder& b, const Node& node, const CellInputs& inputs, const abi::CellParams& p,
              const Value& x) {
  const ops::LstmState initial = {StateOf(b, node, inputs.states, x), StateOf(b, node, inputs.states + 1, x)};
  const ops::LstmState states = Lstm(b, CellOf(node, inputs, p), x, initial);
  node.UpdateVariable(inputs.states, LastStep(b, states.output));
  node.UpdateVariable(inputs.states + 1, LastStep(b, states.cell));
  return ConvertTo(b, states.output, node.Result());
}

Value SingleStep(Builder& b, const Node& node) {
  node.Input().RequireRank(2);
  return Unsqueeze(b, RealInput(node, 0), {1});
}

void LowerLstm(Builder& b, const Node& node) {
  const auto p = node.Params<abi::LstmParams>();
  Require(p.kernel_type == 0, "it is of the basic kind, which overwrites its inputs");
  node.Give(LastStep(b, RunCell(b, node, kSingleCell, p.cell, SingleStep(b, node))));
}

void LowerSequenceLstm(Builder& b, const Node& node) {
  const auto p = node.Params<abi::SequenceLstmParams>();
  const Value x = SwapIf(b, p.time_major, RealInput(node, 0));
  node.Give(SwapIf(b, p.time_major, RunCell(b, node, kSingleCell, p.cell, x)));
}

// `run` takes the number of the direction, and [batch, steps, inputs].
void GiveBothDirections(Builder& b, const Node& node, size_t auxiliary, bool time_major, bool merge,
                        const std::function<Value(size_t direction, const Value& x)>& run) {
  Require(!node.HasInput(auxiliary), "it has an auxiliary input");
  const Value x = SwapIf(b, time_major, RealInput(node, 0));
  const std::vector<Value> outputs = {SwapIf(b, time_major, run(0, x)),
                                      SwapIf(b, time_major, Reverse(b, run(1, Reverse(b, x, {1})), {1}))};
  node.GiveAll(merge ? std::vector{Concatenate(b, outputs, 2, node.Result())} : outputs);
}

void LowerBidirectionalLstm(Builder& b, const Node& node) {
  static constexpr std::array<CellInputs, 2> kCells = {
      {{.weights = 1, .states = 35}, {.weights = 18, .states = 37}}};
  const auto p = node.Params<abi::BidirectionalLstmParams>();
  GiveBothDirections(b, node, 39, p.time_major, p.merge_outputs, [&](size_t direction, const Value& x) {
    return RunCell(b, node, kCells[direction], p.cell, x);
  });
}

void LowerSvdf(Builder& b, const Node& node) {
  const auto p = node.Params<abi::SvdfParams>();
  const Value x = RealInput(node, 0);
  x.RequireRank(2);
  // The host's quantized kernel takes nothing but a ReLU, and then does not apply it.
  const ops::SvdfLayer layer = {RealInput(node, 1), RealInput(node, 2), OptionalRealInput(node, 3), p.rank,
                                x.type.IsFloat() ? Translate(p.activation) : ops::Activation()};
  const Value memory =
      Reshape(b, RealInput(node, 4), ops::Joined({x.Extents()[0]}, layer.time_weights.Extents()));
  const ops::SvdfStep step = Svdf(b, layer, x, memory, node.Result());
  node.UpdateVariable(4, step.memory);
  node.Give(step.output);
}

// The inputs from `first` on are both weights, the bias and the state. From and to [batch, steps, ...].
Value RunRnn(Builder& b, const Node& node, size_t first, abi::Activation activation, const Value& x) {
  const ops::RecurrentWeights weights = {RealInput(node, first), RealInput(node, first + 1),
                                         RealInput(node, first + 2)};
  const Value states =
      Rnn(b, weights, x, StateOf(b, node, first + 3, x), {.activation = Translate(activation)});
  node.UpdateVariable(first + 3, LastStep(b, states));
  return ConvertTo(b, states, node.Result());
}

void LowerRnn(Builder& b, const Node& node) {
  node.Give(LastStep(b, RunRnn(b, node, 1, node.Params<abi::Activation>(), SingleStep(b, node))));
}

void LowerSequenceRnn(Builder& b, const Node& node) {
  const auto p = node.Params<abi::SequenceRnnParams>();
  const Value x = SwapIf(b, p.time_major, RealInput(node, 0));
  node.Give(SwapIf(b, p.time_major, RunRnn(b, node, 1, p.activation, x)));
}

void LowerBidirectionalRnn(Builder& b, const Node& node) {
  const auto p = node.Params<abi::SequenceRnnParams>();
  GiveBothDirections(b, node, 9, p.time_major, p.merge_outputs, [&](size_t direction, const Value& x) {
    return RunRnn(b, node, 1 + 4 * direction, p.activation, x);
  });
}

}  // namespace

Rules RecurrentRules() {
  return {
      {"BIDIRECTIONAL_SEQUENCE_LSTM", LowerBidirectionalLstm},
      {"BIDIRECTIONAL_SEQUENCE_RNN", LowerBidirectionalRnn},
      {"LSTM", LowerLstm},
      {"RNN", LowerRnn},
      {"SVDF", LowerSvdf},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", LowerSequenceLstm},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", LowerSequenceRnn},
  };
}

}  // namespace clfuse::litert
