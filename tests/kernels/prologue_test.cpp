// The launches that a GPU saves around small products.

#include <doctest/doctest.h>

#include "tests/kernels/layers.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Index;
using ir::Tensor;

DeviceProfile WithoutMegakernels(std::string_view family) {
  DeviceProfile profile = TestProfile(family);
  profile.group_counter = GroupCounter::kNone;
  return profile;
}

TEST_CASE("a norm of many rows has its own launch, since each work-group would repeat it") {
  Trial trial;
  trial.graph.AddOutput(Dense(trial, Normalized(trial, trial.Input({128, 384})), 384));
  CHECK(Compile(trial.graph, WithoutMegakernels("nvidia")).run.size() == 2);
}

TEST_CASE("a norm shares the launch of the products that read it") {
  for (const auto& [type, rows, family] :
       {std::tuple(kF32, 1, "nvidia"), {kF16, 7, "nvidia"}, {kF32, 5, "amd"}}) {
    Trial trial;
    const Tensor y = Normalized(trial, trial.Input({rows, 256}, type));
    trial.graph.AddOutput(Dense(trial, y, 322));
    const Tensor product = Dense(trial, y, 256);
    trial.Output(y.shape, kF32, [&](const Index& at) { return product(at) + y(at); });
    const Plan plan = Compile(trial.graph, WithoutMegakernels(family));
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
  const Plan plan = Compile(graph, WithoutMegakernels("nvidia"));
  CHECK(plan.run.size() == 3);
  trial.Check(plan, 1e-5);
}

}  // namespace
}  // namespace clfuse::test
