#include "ops/lstm.hpp"

#include "ops/conversion.hpp"
#include "ops/movement.hpp"

namespace clfuse::ops {
namespace {

Expr Clipped(const Expr& x, float limit) { return limit > 0 ? Clamp(x, -limit, limit) : x; }

Expr AtPrecision(const std::optional<Type>& precision, const Expr& x) {
  return precision ? precision->Decode(precision->Encode(x, {}), {}) : x;
}

// [batch, steps, depth] times [..., depth] gives [batch, steps, ...].
Tensor ApplyWeights(ir::Graph& graph, const Tensor& x, const Value& weights) {
  return graph.AddContraction(
      Joined(Part(x.shape, 0, 2), Part(weights.Extents(), 0, weights.Rank() - 1)), {x.shape[2]},
      [&](const Index& at, const Index& tap) {
        return x({at[0], at[1], tap[0]});
      },
      [&](const Index& at, const Index& tap) { return weights(Joined(Part(at, 2, at.size()), tap)); });
}

// One kind of weights of all gates. Small ones are stacked, so that one product serves all gates. Large ones
// keep a product each, which is work enough, and a stack would be another copy of them.
class GateWeights {
 public:
  using Products = std::function<Expr(size_t gate, const Index& at)>;

  GateWeights(Builder& builder, const std::vector<LstmGate>& gates, Value LstmGate::*member) {
    constexpr int64_t kLargestStacked = 1 << 18;
    for (const LstmGate& gate : gates) each_.push_back(gate.*member);
    if (each_[0].Count() > kLargestStacked) return;
    stack_ =
        builder.Compute(Joined({std::ssize(each_)}, each_[0].Extents()), Element::kF32, [&](const Index& at) {
          Expr value = 0.0F;
          for (size_t gate = 0; gate < each_.size(); ++gate)
            value = Select(Equal(at[0], gate), each_[gate]({at[1], at[2]}), value);
          return value;
        });
  }

  Products Times(ir::Graph& graph, const Tensor& x) const {
    if (stack_) {
      return [all = ApplyWeights(graph, x, *stack_)](size_t gate, const Index& at) {
        return all({at[0], at[1], gate, at[2]});
      };
    }
    std::vector<Tensor> products;
    for (const Value& weights : each_) products.push_back(ApplyWeights(graph, x, weights));
    return [products](size_t gate, const Index& at) { return products[gate](at); };
  }

 private:
  std::vector<Value> each_;
  std::optional<Value> stack_;
};

// A gate before its activation. `sum` gives the products with the input and with the previous output.
Tensor GateValue(ir::Graph& graph, const LstmGate& gate, const Body& sum, const Tensor& cell) {
  const Shape& shape = cell.shape;
  Tensor total = graph.AddMap(shape, ir::DataType::kF32, [&](const Index& at) {
    Expr value = gate.norm_weights ? sum(at) : gate.bias({at[2]}) + sum(at);
    if (gate.peephole) value = value + (*gate.peephole)({at[2]}) * cell(at);
    return AtPrecision(gate.precision, value);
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

// From the output and the cell state to the next. All are [batch, steps, ...], so that one description serves
// a single step and the body of a scan.
std::vector<Tensor> Advance(ir::Graph& graph, const LstmCell& lstm, const GateWeights::Products& from_input,
                            const GateWeights& recurrent_weights, const std::vector<Tensor>& previous) {
  const Tensor& previous_cell = previous[1];
  const auto per_unit = [&](const Body& value) {
    return graph.AddMap(previous_cell.shape, ir::DataType::kF32, value);
  };
  const GateWeights::Products from_output = recurrent_weights.Times(graph, previous[0]);
  const auto gate_value = [&](size_t gate, const Tensor& cell) -> Body {
    const auto sum = [&](const Index& at) { return from_input(gate, at) + from_output(gate, at); };
    const Activation& activation =
        gate == LstmCell::kCandidate ? lstm.candidate_activation : lstm.gate_activation;
    return [&, total = GateValue(graph, lstm.gates[gate], sum, cell)](const Index& at) {
      return activation(Clipped(total(at), lstm.gate_clip));
    };
  };

  const Body candidate = gate_value(LstmCell::kCandidate, previous_cell);
  const Body forget = gate_value(LstmCell::kForget, previous_cell);
  const Body admit = lstm.gates.size() > LstmCell::kInput
                         ? gate_value(LstmCell::kInput, previous_cell)
                         : [&](const Index& at) { return 1.0F - forget(at); };
  const Tensor cell = per_unit([&](const Index& at) {
    const Expr value = forget(at) * previous_cell(at) + candidate(at) * admit(at);
    return AtPrecision(lstm.cell_precision, Clipped(value, lstm.cell_clip));
  });
  const Body emit = gate_value(LstmCell::kOutput, cell);
  const Tensor hidden = per_unit([&](const Index& at) {
    return AtPrecision(lstm.hidden_precision, emit(at) * lstm.cell_activation(cell(at)));
  });
  if (!lstm.projection_weights) return {hidden, cell};

  const Tensor projected = ApplyWeights(graph, hidden, *lstm.projection_weights);
  const Tensor output = graph.AddMap(projected.shape, ir::DataType::kF32, [&](const Index& at) {
    const Expr sum = lstm.projection_bias ? (*lstm.projection_bias)({at[2]}) + projected(at) : projected(at);
    return Clipped(sum, lstm.projection_clip);
  });
  return {output, cell};
}

void RequireLstmShapes(const LstmCell& cell, const Value& x, const LstmState& initial) {
  x.RequireShape(x.Rank() == 3 && x.Count() > 0, "[batch, steps, inputs] with elements");
  for (const Value* state : {&initial.output, &initial.cell}) {
    state->RequireShape(state->Rank() == 2 && state->Extents()[0] == x.Extents()[0] && state->Count() > 0,
                        fmt::format("{} rows", x.Extents()[0]));
  }
  const int64_t units = initial.cell.Extents()[1];
  const int64_t outputs = initial.output.Extents()[1];
  Require(cell.gates.size() == 3 || cell.gates.size() == 4, "a cell has {} gates", cell.gates.size());
  for (const LstmGate& gate : cell.gates) {
    gate.input_weights.RequireShape({units, x.Extents()[2]});
    gate.recurrent_weights.RequireShape({units, outputs});
    gate.bias.RequireShape({units});
    if (gate.peephole) gate.peephole->RequireShape({units});
    if (gate.norm_weights) gate.norm_weights->RequireShape({units});
  }
  Require(cell.projection_weights || outputs == units, "{} cells give {} outputs without a projection", units,
          outputs);
  if (cell.projection_weights) cell.projection_weights->RequireShape({outputs, units});
  if (cell.projection_bias) cell.projection_bias->RequireShape({outputs});
}

}  // namespace

LstmState Lstm(Builder& builder, const LstmCell& cell, const Value& x, const LstmState& initial,
               const std::optional<Value>& lengths) {
  RequireLstmShapes(cell, x, initial);
  if (lengths) lengths->RequireShape({x.Extents()[0]});
  ir::Graph& graph = builder.Graph();
  const GateWeights::Products from_input =
      GateWeights(builder, cell.gates, &LstmGate::input_weights).Times(graph, Dequantized(builder, x).stored);
  const GateWeights recurrent_weights(builder, cell.gates, &LstmGate::recurrent_weights);
  const auto advance = [&](const std::vector<Tensor>& previous) {
    std::vector<Tensor> next = Advance(graph, cell, from_input, recurrent_weights, previous);
    for (size_t i = 0; lengths && i < next.size(); ++i) {
      next[i] = graph.AddMap(next[i].shape, next[i].type, [&](const Index& at) {
        return Select(at[1] < lengths->Exactly({at[0]}), next[i](at), previous[i](at));
      });
    }
    return next;
  };

  const int64_t steps = x.Extents()[1];
  std::vector<Tensor> states;
  for (const Value* state : {&initial.output, &initial.cell}) {
    // Float32 even for halves, since a scan's states keep the type that they start with.
    const Value start = builder.Compute(state->Extents(), Element::kF32, *state);
    states.push_back((steps == 1 ? Unsqueeze(builder, start, {1}) : start).stored);
  }
  states = steps == 1 ? advance(states) : graph.AddScan(states, steps, advance);
  return {{states[0]}, {states[1]}};
}

Value LastStep(Builder& builder, const Value& states) {
  return builder.Move(states, Without(states.Extents(), {1}),
                      [&](const Index& at) { return Inserted(at, 1, states.Extents()[1] - 1); });
}

}  // namespace clfuse::ops
