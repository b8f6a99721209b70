// Attention as one kernel, however it is spelled.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "compiler/schedule/schedule_text.hpp"
#include "tests/kernels/trial.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Expr;
using ir::Index;
using ir::Tensor;

struct AttentionCase {
  int64_t queries = 37;
  int64_t keys = 83;
  int64_t depth = 24;
  int64_t columns = 20;
  ir::DataType type = kF32;
  // Masks row 1 whole, and guards the softmax against that. Else a bias is added.
  bool causal = false;
  bool outputs_weights = false;
  // A high one makes the peaks of rows outgrow each other by far.
  float sharpness = 0.5F;

  // Two heads share each key and value. The keys are stored transposed, as exporters leave them.
  Trial Build() const {
    Trial trial;
    ir::Graph& graph = trial.graph;
    const Tensor q = trial.Input({2, 2, queries, depth}, type);
    const Tensor raw_k = trial.Input({2, keys, depth}, type);
    const Tensor v = trial.Input({2, keys, columns}, type);
    const Tensor bias = trial.Input({queries, keys}, type);
    const Tensor k = graph.AddMap({2, depth, keys}, type, [&](const Index& at) {
      return raw_k({at[0], at[2], at[1]}) * 2.0F;
    });
    const ir::Shape shape{2, 2, queries, keys};
    const Tensor dots = graph.AddContraction(
        shape, {depth},
        [&](const Index& at, const Index& d) {
          return q({at[0], at[1], at[2], d[0]});
        },
        [&](const Index& at, const Index& d) {
          return k({at[0], d[0], at[3]});
        },
        type);
    const Tensor scores = graph.AddMap(shape, type, [&](const Index& at) {
      const Expr visible = at[3] <= at[2] + (keys - queries) && !Equal(at[2], 1);
      return causal ? Select(visible, dots(at), -INFINITY) : dots(at) + bias({at[2], at[3]});
    });
    const auto over_keys = [&](ir::Reducer reducer, const ir::Graph::MapBody& term) {
      return graph.AddReduction(reducer, {2, 2, queries, 1}, {keys}, [&](const Index& at, const Index& key) {
        return term({at[0], at[1], at[2], key[0]});
      });
    };
    const Tensor peaks = over_keys(ir::Reducer::kMax, scores);
    const auto power = [&](const Index& at) { return Exp((scores(at) - peaks(at)) * sharpness); };
    const Tensor totals = over_keys(ir::Reducer::kSum, power);
    const Tensor softmax = graph.AddMap(shape, type, [&](const Index& at) { return power(at) / totals(at); });
    const Tensor weights = graph.AddMap(shape, type, [&](const Index& at) {
      return causal ? Select(!Equal(softmax(at), softmax(at)), 0.0F, softmax(at)) : softmax(at);
    });
    const Tensor mixed = graph.AddContraction(
        {2, 2, queries, columns}, {keys},
        [&](const Index& at, const Index& key) {
          return weights({at[0], at[1], at[2], key[0]});
        },
        [&](const Index& at, const Index& key) {
          return v({at[0], key[0], at[3]});
        },
        type);
    trial.Output({queries, 2, 2, columns}, type, [&](const Index& at) {
      return mixed({at[1], at[2], at[0], at[3]});
    });
    if (outputs_weights) graph.AddOutput(weights);
    return trial;
  }
};

class PickAttention : public ScheduleChooser {
 public:
  size_t Choose(const ScheduleChoice& choice) override {
    if (!choice.key.starts_with("attention")) return 0;
    count = choice.candidates.size();
    return pick;
  }

  size_t pick = 0;
  size_t count = 1;
};

bool HasAttention(const Plan& plan) {
  return std::ranges::any_of(
      plan.run, [](const Launch& launch) { return launch.schedule.find("attention") != std::string::npos; });
}

// The first candidate. Where building is quick, every few, and all of those for tensor cores.
void CheckAttention(const AttentionCase& sizes, std::string_view family) {
  const Trial trial = sizes.Build();
  const DeviceProfile profile = TestProfile(family);
  const size_t stride = TestDevice()->Info().type == "cpu" ? SIZE_MAX : sizes.type == kF16 ? 1 : 7;
  for (PickAttention chooser; chooser.pick < chooser.count; chooser.pick += stride) {
    const Plan plan =
        Compile(trial.graph, profile, {.aligned_tensors = chooser.pick % 2 == 1, .chooser = &chooser});
    REQUIRE(HasAttention(plan));
    CHECK(plan.arena_bytes <= BytesOf(sizes.type, 2 * sizes.keys * sizes.depth) + kBlockAlignment);
    trial.Check(plan, sizes.type == kF16 ? 4e-3 : 5e-6);
  }
}

TEST_CASE("attention agrees with the interpreter on every family") {
  CheckAttention({}, "cpu");
  CheckAttention({.queries = 3, .depth = 7, .columns = 5, .type = kF16, .causal = true}, "cpu");
  CheckAttention({.queries = 300, .keys = 70, .causal = true}, "nvidia");
  CheckAttention({.queries = 1, .keys = 300, .depth = 64, .columns = 64}, "nvidia");
  CheckAttention({.depth = 10, .columns = 6, .causal = true}, "mali");
}

TEST_CASE("attention of halves agrees with the interpreter") {
  CheckAttention({.type = kF16, .causal = true}, "nvidia");
  if (!TestProfile("nvidia").has_matrix_instructions) return;
  CheckAttention({.queries = 150, .keys = 530, .depth = 40, .columns = 72, .type = kF16, .causal = true},
                 "nvidia");
  CheckAttention(
      {.queries = 70, .keys = 300, .depth = 128, .columns = 64, .type = kF16, .causal = true, .sharpness = 2},
      "nvidia");
  CheckAttention({.queries = 70, .keys = 256, .depth = 64, .columns = 64, .type = kF16}, "nvidia");
  CheckAttention({.queries = 1, .keys = 197, .depth = 128, .columns = 128, .type = kF16}, "nvidia");
}

TEST_CASE("weights that something else reads are still computed") {
  const Trial trial = AttentionCase{.outputs_weights = true}.Build();
  CHECK(!HasAttention(Compile(trial.graph, TestProfile())));
}

}  // namespace
}  // namespace clfuse::test
