#include "ops/recurrent.hpp"

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/conversion.hpp"
#include "ops/elementwise.hpp"
#include "ops/join.hpp"
#include "ops/lstm.hpp"
#include "ops/movement.hpp"
#include "ops/pattern.hpp"
#include "ops/slice.hpp"

namespace clfuse::ort {
namespace {

// The inputs that RNN, GRU and LSTM share.
enum RecurrentInput : uint8_t { kSequence, kWeights, kRecurrentWeights, kBiases, kLengths, kFirstState };

// One direction of a node, with the batch first and the steps in the order in which they are taken.
struct Pass {
  int64_t direction;
  Value x;
  ops::RecurrentWeights weights;
  std::vector<Value> initial;
  std::vector<ops::Activation> activations;
  ops::RecurrentOptions options;
};

// Gives each state after every step.
using Cell = std::function<std::vector<Value>(const Pass& pass)>;

std::vector<Value> EqualParts(const Node& n, const Value& x, int64_t count) {
  x.RequireShape(x.Rank() > 0, "one with an axis for the gates");
  return Split(n.b, x, 0, Ints(static_cast<size_t>(count), x.Extents()[0] / count));
}

class RecurrentNode {
 public:
  RecurrentNode(const Node& n, size_t states, const std::vector<std::string>& default_activations)
      : n_(n), states_(states), batch_first_(n.Flag("layout")), lengths_(n.Optional(kLengths)) {
    backwards_ = n.Choice<std::vector<bool>>(
        "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
    const auto names = n.Find<std::vector<std::string>>("activations")
                           .value_or(ops::Joined(default_activations, default_activations));
    per_direction_ = default_activations.size();
    if (names.size() < per_direction_ * backwards_.size())
      Fail<Refusal>("it has only {} activations", names.size());
    const ParameterSource alphas = ParametersInOrder(n, "activation_alpha");
    const ParameterSource betas = ParametersInOrder(n, "activation_beta");
    const auto parameter = [&](std::string_view name) {
      return name == "alpha" ? alphas(name) : betas(name);
    };
    for (const std::string& name : names) activations_.push_back(NamedActivation(name, parameter));
  }

  Results Run(const Cell& cell) const {
    std::vector<std::vector<Value>> outputs(1 + states_);
    for (size_t direction = 0; direction < backwards_.size(); ++direction) {
      const std::vector<Value> states = cell(PassOf(direction));
      const Value sequence = lengths_ ? ZeroPastLengths(n_.b, states[0], *lengths_) : states[0];
      outputs[0].push_back(BatchFirst(InOrder(sequence, direction)));
      for (size_t state = 0; state < states_; ++state)
        outputs[1 + state].push_back(LastStep(n_.b, states[state]));
    }
    std::vector<Value> results;
    for (size_t output = 0; output < outputs.size(); ++output) {
      const int64_t axis = (batch_first_ ? 1 : 0) + (output == 0 ? 1 : 0);
      results.push_back(Stack(n_.b, outputs[output], axis, n_.Result(output)));
    }
    return results;
  }

 private:
  // Both of these are their own inverse.
  Value BatchFirst(const Value& x) const { return batch_first_ ? x : Transpose(n_.b, x, {1, 0, 2}); }
  Value InOrder(const Value& x, size_t direction) const {
    if (!backwards_[direction]) return x;
    return lengths_ ? ReverseSequences(n_.b, x, *lengths_, 0, 1) : Reverse(n_.b, x, {1});
  }

  Pass PassOf(size_t direction) const {
    const auto index = static_cast<int64_t>(direction);
    for (const size_t input : {kSequence, kWeights, kRecurrentWeights}) n_.Narrow(input).RequireRank(3);
    Pass pass = {
        .direction = index,
        .x = InOrder(BatchFirst(n_.Input(kSequence)), direction),
        .weights = {Row(n_, n_.Input(kWeights), index), Row(n_, n_.Input(kRecurrentWeights), index)},
        .activations = ops::Part(activations_, direction * per_direction_, (direction + 1) * per_direction_)};
    pass.options = {pass.activations.back(), n_.Float("clip", 0), lengths_};
    if (n_.Has(kBiases)) {
      const std::vector<Value> biases = EqualParts(n_, Row(n_, n_.Input(kBiases), index), 2);
      pass.weights.input_bias = biases[0];
      pass.weights.recurrent_bias = biases[1];
    }
    const Shape state_shape = {pass.x.Extents()[0], pass.weights.recurrent.Extents()[1]};
    for (size_t input = kFirstState; input < kFirstState + states_; ++input) {
      const Value all = n_.Has(input) ? n_.Input(input) : Value();
      pass.initial.push_back(n_.Has(input)
                                 ? Row(n_, batch_first_ ? Transpose(n_.b, all, {1, 0, 2}) : all, index)
                                 : Fill(n_.b, state_shape, 0, Element::kF32));
    }
    return pass;
  }

  const Node& n_;
  size_t states_;
  bool batch_first_;
  std::optional<Value> lengths_;
  // For each direction.
  std::vector<bool> backwards_;
  size_t per_direction_ = 0;
  std::vector<ops::Activation> activations_;
};

Results RnnRule(const Node& n) {
  return RecurrentNode(n, 1, {"Tanh"}).Run([&](const Pass& pass) {
    return std::vector{Rnn(n.b, pass.weights, pass.x, pass.initial[0], pass.options)};
  });
}

Results GruRule(const Node& n) {
  return RecurrentNode(n, 1, {"Sigmoid", "Tanh"}).Run([&](const Pass& pass) {
    const ops::GruGates gates = {pass.activations[0], n.Flag("linear_before_reset")};
    return std::vector{Gru(n.b, pass.weights, pass.x, pass.initial[0], pass.options, gates)};
  });
}

ops::LstmCell LstmCellOf(const Node& n, const Pass& pass) {
  constexpr size_t kPeepholes = 7;
  const ops::RecurrentWeights& weights = pass.weights;
  const Value bias = weights.input_bias ? Binary(n.b, ops::BinaryOp::kAdd, *weights.input_bias,
                                                 *weights.recurrent_bias, Element::kF32)
                                        : Fill(n.b, {weights.input.Extents()[0]}, 0, Element::kF32);
  const std::vector<Value> from_input = EqualParts(n, weights.input, 4);
  const std::vector<Value> from_output = EqualParts(n, weights.recurrent, 4);
  const std::vector<Value> biases = EqualParts(n, bias, 4);
  const std::vector<Value> peepholes = n.Has(kPeepholes)
                                           ? EqualParts(n, Row(n, n.Input(kPeepholes), pass.direction), 3)
                                           : std::vector<Value>();

  ops::LstmCell cell = {.gate_activation = pass.activations[0],
                        .candidate_activation = pass.activations[1],
                        .cell_activation = pass.activations[2],
                        .gate_clip = pass.options.clip};
  // ONNX's order is input, output, forget and candidate: the reverse of ours.
  for (const size_t gate : {3, 2, 1, 0}) {
    cell.gates.push_back({from_input[gate], from_output[gate], biases[gate]});
    if (gate < peepholes.size()) cell.gates.back().peephole = peepholes[gate];
  }
  return cell;
}

Results LstmRule(const Node& n) {
  if (n.Flag("input_forget")) Fail<Refusal>("ONNX does not define what input_forget computes");
  return RecurrentNode(n, 2, {"Sigmoid", "Tanh", "Tanh"}).Run([&](const Pass& pass) {
    const auto [output, cell] =
        Lstm(n.b, LstmCellOf(n, pass), pass.x, {pass.initial[0], pass.initial[1]}, pass.options.lengths);
    return std::vector{output, cell};
  });
}

}  // namespace

Rules RecurrentRules() { return {{"GRU", GruRule}, {"LSTM", LstmRule}, {"RNN", RnnRule}}; }

}  // namespace clfuse::ort
