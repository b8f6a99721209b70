#include "ops/recurrent.hpp"

#include "ops/movement.hpp"

namespace clfuse::ops {
namespace {

// What both cells do around their own step.
class Recurrence {
 public:
  using Step = std::function<Body(const Tensor& previous)>;

  Recurrence(Builder& builder, const RecurrentWeights& weights, int64_t gates, const Value& x,
             const Value& initial, const RecurrentOptions& options)
      : builder_(builder), weights_(weights), initial_(initial), options_(options) {
    x.RequireShape(x.Rank() == 3 && x.Count() > 0, "[batch, steps, inputs] with elements");
    initial.RequireShape(initial.Rank() == 2 && initial.Extents()[0] == x.Extents()[0] && initial.Count() > 0,
                         fmt::format("{} rows", x.Extents()[0]));
    shape_ = With(x.Extents(), 2, initial.Extents()[1]);
    weights.input.RequireShape({gates * Units(), x.Extents()[2]});
    weights.recurrent.RequireShape({gates * Units(), Units()});
    for (const auto& bias : {weights.input_bias, weights.recurrent_bias}) {
      if (bias) bias->RequireShape({gates * Units()});
    }
    if (options.lengths) options.lengths->RequireShape({shape_[0]});
    from_input_ = Affine(x, weights.input, weights.input_bias, 0, gates);
  }

  // `at` is [batch, step, unit], here and below.
  using ByGate = std::function<Expr(int64_t gate, const Index& at)>;

  Expr FromInput(int64_t gate, const Index& at) const { return from_input_(gate, at); }
  ByGate FromState(const Tensor& state, int64_t first_gate, int64_t gates) const {
    return Affine({state}, weights_.recurrent, weights_.recurrent_bias, first_gate, gates);
  }
  Expr Activated(const Activation& activation, const Expr& sum) const {
    return activation(options_.clip > 0 ? Clamp(sum, -options_.clip, options_.clip) : sum);
  }
  Tensor PerUnit(const Body& value) const {
    return builder_.Graph().AddMap(shape_, ir::DataType::kF32, value);
  }

  Value Run(const Step& step) const {
    const auto advance = [&](const std::vector<Tensor>& previous) {
      const Body next = step(previous[0]);
      return std::vector{PerUnit([&](const Index& at) {
        if (!options_.lengths) return next(at);
        return Select(at[1] < options_.lengths->Exactly({at[0]}), next(at), previous[0](at));
      })};
    };
    const Value start = builder_.Compute(initial_.Extents(), Element::kF32, initial_);
    if (shape_[1] == 1) return {advance({Unsqueeze(builder_, start, {1}).stored})[0]};
    return {builder_.Graph().AddScan({start.stored}, shape_[1], advance)[0]};
  }

 private:
  int64_t Units() const { return shape_[2]; }

  ByGate Affine(const Value& x, const Value& weights, const std::optional<Value>& bias, int64_t first_gate,
                int64_t gates) const {
    const int64_t first_row = first_gate * Units();
    const Tensor sums = builder_.Graph().AddContraction(
        With(shape_, 2, gates * Units()), {x.Extents()[2]},
        [&](const Index& at, const Index& tap) { return x(With(at, 2, tap[0])); },
        [&](const Index& at, const Index& tap) {
          return weights({at[2] + first_row, tap[0]});
        });
    return [=, units = Units()](int64_t gate, const Index& at) {
      const Expr row = at[2] + gate * units;
      const Expr sum = sums(With(at, 2, row - first_row));
      return bias ? sum + (*bias)({row}) : sum;
    };
  }

  Builder& builder_;
  const RecurrentWeights& weights_;
  const Value& initial_;
  const RecurrentOptions& options_;
  Shape shape_;
  ByGate from_input_;
};

}  // namespace

Value Rnn(Builder& builder, const RecurrentWeights& weights, const Value& x, const Value& initial,
          const RecurrentOptions& options) {
  const Recurrence cell(builder, weights, 1, x, initial, options);
  return cell.Run([&](const Tensor& previous) -> Body {
    return [&, from_state = cell.FromState(previous, 0, 1)](const Index& at) {
      return cell.Activated(options.activation, cell.FromInput(0, at) + from_state(0, at));
    };
  });
}

Value Gru(Builder& builder, const RecurrentWeights& weights, const Value& x, const Value& initial,
          const RecurrentOptions& options, const GruGates& gates) {
  constexpr int64_t kUpdate = 0;
  constexpr int64_t kReset = 1;
  constexpr int64_t kCandidate = 2;
  const Recurrence cell(builder, weights, 3, x, initial, options);
  return cell.Run([&](const Tensor& previous) -> Body {
    const Recurrence::ByGate from_state = cell.FromState(previous, 0, gates.reset_after_product ? 3 : 2);
    const auto gate = [&, from_state](int64_t which, const Index& at) {
      return cell.Activated(gates.activation, cell.FromInput(which, at) + from_state(which, at));
    };
    Recurrence::ByGate reset = [=](int64_t which, const Index& at) {
      return gate(kReset, at) * from_state(which, at);
    };
    if (!gates.reset_after_product) {
      const Tensor scaled = cell.PerUnit([&](const Index& at) { return gate(kReset, at) * previous(at); });
      reset = cell.FromState(scaled, kCandidate, 1);
    }
    return [&, gate, reset, previous](const Index& at) {
      const Expr candidate =
          cell.Activated(options.activation, cell.FromInput(kCandidate, at) + reset(kCandidate, at));
      return (1.0F - gate(kUpdate, at)) * candidate + gate(kUpdate, at) * previous(at);
    };
  });
}

Value ZeroPastLengths(Builder& builder, const Value& states, const Value& lengths) {
  states.RequireRank(3);
  lengths.RequireShape({states.Extents()[0]});
  return builder.Compute(states.Extents(), MovedType(states), [&](const Index& at) {
    return Select(at[1] < lengths.Exactly({at[0]}), states(at), 0.0F);
  });
}

}  // namespace clfuse::ops
