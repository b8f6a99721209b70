#include "layer_support/lstm_cell.hpp"

namespace clfuse::lowering {
namespace {

Expr Logistic(const Expr& x) { return 1.0F / (1.0F + Exp(-x)); }

Expr CellActivation(uint32_t activation, const Expr& x) {
  switch (activation) {
    case 0:
      return x;
    case 1:
      return Max(0.0F, x);
    case 3:
      return Min(6.0F, Max(0.0F, x));
    case 4:
      return Tanh(x);
    case 6:
      return Logistic(x);
    default:
      FailUnknown("activation function", activation);
  }
}

Expr Clipped(const Expr& x, float limit) { return limit > 0 ? Clamp(x, -limit, limit) : x; }

Expr RoundedTo(const std::optional<Encoding>& precision, const Expr& x) {
  return precision ? precision->Decode(precision->Encode(x, {}), {}) : x;
}

Tensor StackGates(ir::Graph& graph, const std::vector<LstmGate>& gates, Tensor LstmGate::*weights) {
  return graph.AddMap(Joined({std::ssize(gates)}, (gates[0].*weights).shape), ir::DataType::kF32,
                      [&](const Index& at) {
                        Expr value = 0.0F;
                        for (size_t gate = 0; gate < gates.size(); ++gate) {
                          value = Select(Equal(at[0], gate), (gates[gate].*weights)({at[1], at[2]}), value);
                        }
                        return value;
                      });
}

// [batch, steps, depth] times [..., depth] gives [batch, steps, ...].
Tensor ApplyWeights(ir::Graph& graph, const Tensor& x, const Tensor& weights) {
  const Shape shape = Joined(Part(x.shape, 0, 2), Part(weights.shape, 0, weights.shape.size() - 1));
  return graph.AddContraction(
      shape, {x.shape[2]},
      [&](const Index& at, const Index& tap) {
        return x({at[0], at[1], tap[0]});
      },
      [&](const Index& at, const Index& tap) { return weights(Joined(Part(at, 2, at.size()), tap)); });
}

// A gate before its activation. `sum` gives the products with the input and with the previous output.
Tensor GateValue(ir::Graph& graph, const LstmGate& gate, const ir::Graph::MapBody& sum, const Tensor& cell) {
  const Shape& shape = cell.shape;
  Tensor total = graph.AddMap(shape, ir::DataType::kF32, [&](const Index& at) {
    Expr value = gate.norm_weights ? sum(at) : gate.bias({at[2]}) + sum(at);
    if (gate.peephole) value = value + (*gate.peephole)({at[2]}) * cell(at);
    return RoundedTo(gate.precision, value);
  });
  if (!gate.norm_weights) return total;

  const auto units = static_cast<float>(shape[2]);
  const Tensor row_sum = ReduceOver(graph, ir::Reducer::kSum, shape, {2}, total);
  const auto deviation = [&](const Index& at) { return total(at) - LoadBroadcast(row_sum, at) / units; };
  const Tensor squares = ReduceOver(graph, ir::Reducer::kSum, shape, {2},
                                    [&](const Index& at) { return deviation(at) * deviation(at); });
  return graph.AddMap(shape, ir::DataType::kF32, [&](const Index& at) {
    const Expr variance = LoadBroadcast(squares, at) / units;
    const Expr normalized = Select(Equal(variance, 0.0F), 0.0F, deviation(at) / Sqrt(variance));
    return normalized * (*gate.norm_weights)({at[2]}) + gate.bias({at[2]});
  });
}

}  // namespace

Tensor LstmCell::ProjectInput(ir::Graph& graph, const Tensor& input) const {
  return ApplyWeights(graph, input, StackGates(graph, gates, &LstmGate::input_weights));
}

Tensor LstmCell::RecurrentWeights(ir::Graph& graph) const {
  return StackGates(graph, gates, &LstmGate::recurrent_weights);
}

LstmCell::Step LstmCell::Advance(ir::Graph& graph, const Tensor& projected_input,
                                 const Tensor& recurrent_weights, const Tensor& previous_output,
                                 const Tensor& previous_cell) const {
  const auto per_unit = [&](const ir::Graph::MapBody& value) {
    return graph.AddMap(previous_cell.shape, ir::DataType::kF32, value);
  };
  const Tensor recurrent = ApplyWeights(graph, previous_output, recurrent_weights);
  const auto gate_value = [&](size_t gate, const Tensor& cell) {
    const auto sum = [&](const Index& at) {
      const Index source = {at[0], at[1], gate, at[2]};
      return projected_input(source) + recurrent(source);
    };
    return GateValue(graph, gates[gate], sum, cell);
  };

  const Tensor candidate = gate_value(kCandidate, previous_cell);
  const Tensor forget = gate_value(kForget, previous_cell);
  const bool coupled = gates.size() <= kInput;
  const Tensor admit = coupled ? forget : gate_value(kInput, previous_cell);
  const Tensor cell = per_unit([&](const Index& at) {
    const Expr admitted = coupled ? 1.0F - Logistic(admit(at)) : Logistic(admit(at));
    const Expr value =
        Logistic(forget(at)) * previous_cell(at) + CellActivation(activation, candidate(at)) * admitted;
    return RoundedTo(cell_precision, Clipped(value, cell_clip));
  });
  const Tensor emit = gate_value(kOutput, cell);
  const Tensor hidden = per_unit([&](const Index& at) {
    return RoundedTo(hidden_precision, Logistic(emit(at)) * CellActivation(activation, cell(at)));
  });
  if (!projection_weights) return {hidden, cell};

  const Tensor projected = ApplyWeights(graph, hidden, *projection_weights);
  const Tensor output = graph.AddMap(projected.shape, ir::DataType::kF32, [&](const Index& at) {
    return Clipped(projection_bias ? (*projection_bias)({at[2]}) + projected(at) : projected(at),
                   projection_clip);
  });
  return {output, cell};
}

}  // namespace clfuse::lowering
