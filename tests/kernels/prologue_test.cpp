// The launches that a GPU saves around small products.

#include <doctest/doctest.h>

#include "tests/kernels/trial.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Index;
using ir::Tensor;

Tensor Normalized(Trial& trial, const Tensor& x) {
  const auto mean = [&](const std::function<ir::Expr(const Index&)>& term) {
    return trial.graph.AddReduction(ir::Reducer::kSum, {x.shape[0]}, {x.shape[1]},
                                    [&](const Index& at, const Index& tap) {
                                      return term({at[0], tap[0]}) * (1.0F / static_cast<float>(x.shape[1]));
                                    });
  };
  const Tensor centre = mean([&](const Index& at) { return x(at); });
  const auto centred = [&](const Index& at) { return x(at) - centre({at[0]}); };
  const Tensor variance = mean([&](const Index& at) { return centred(at) * centred(at); });
  const Tensor gains = trial.Constant({x.shape[1]});
  return trial.graph.AddMap(x.shape, x.type, [&](const Index& at) {
    return centred(at) / Sqrt(variance({at[0]})) * gains({at[1]});
  });
}

Tensor Dense(Trial& trial, const Tensor& x, int64_t columns) {
  const Tensor weights = trial.Constant({columns, x.shape[1]}, x.type);
  return trial.graph.AddContraction(
      {x.shape[0], columns}, {x.shape[1]},
      [&](const Index& at, const Index& tap) {
        return x({at[0], tap[0]});
      },
      [&](const Index& at, const Index& tap) {
        return weights({at[1], tap[0]});
      },
      x.type);
}

TEST_CASE("a norm shares the launch of the products that read it") {
  for (const auto& [type, rows, family] :
       {std::tuple(kF32, 1, "nvidia"), {kF16, 37, "nvidia"}, {kF32, 5, "amd"}}) {
    Trial trial;
    const Tensor y = Normalized(trial, trial.Input({rows, 256}, type));
    trial.graph.AddOutput(Dense(trial, y, 322));
    const Tensor product = Dense(trial, y, 256);
    trial.Output(y.shape, kF32, [&](const Index& at) { return product(at) + y(at); });
    const Plan plan = Compile(trial.graph, TestProfile(family));
    CHECK(plan.run.size() == 1);
    trial.Check(plan, type == kF16 ? 1e-3 : 1e-5);
  }
}

TEST_CASE("a gate shares the launch of what it gates, and swapped halves need none") {
  Trial trial;
  ir::Graph& graph = trial.graph;
  const Tensor x = trial.Input({1, 256});
  const Tensor gate = Dense(trial, x, 512);
  const Tensor up = Dense(trial, x, 512);
  const Tensor gated = graph.AddMap(up.shape, kF32, [&](const Index& at) { return gate(at) * up(at); });
  const Tensor down = Dense(trial, gated, 256);
  const auto half = [&](int first, float sign) {
    return graph.AddMap({1, 128}, kF32, [&](const Index& at) { return down({0, at[1] + first}) * sign; }).id;
  };
  const Tensor swapped = graph.AddConcat(down.shape, {{half(128, -1), {0, 0}}, {half(0, 2), {0, 128}}});
  trial.Output(down.shape, kF32, [&](const Index& at) { return swapped(at) + down(at); });
  const Plan plan = Compile(graph, TestProfile("nvidia"));
  CHECK(plan.run.size() == 3);
  trial.Check(plan, 1e-5);
}

}  // namespace
}  // namespace clfuse::test
