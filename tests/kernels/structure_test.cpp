// The nodes that move data, and the shapes at the edges.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/ir/algorithms.hpp"
#include "tests/kernels/trial.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Index;
using ir::Reducer;
using ir::Tensor;

TEST_CASE("scalars, empty tensors and eight axes") {
  Trial trial;
  ir::Graph& graph = trial.graph;
  const Tensor scalar = trial.Input({});
  const Tensor empty = trial.Input({2, 0});
  const Tensor row = trial.Input({2, 3});
  const Tensor deep = trial.Input({2, 1, 3, 2, 2, 1, 2, 3});
  const auto along = [&](const Index& at, const Index& tap) { return empty({at[0], tap[0]}); };
  graph.AddOutput(empty);
  graph.AddOutput(graph.AddReduction(Reducer::kMax, {2}, {0}, along));
  graph.AddOutput(graph.AddContraction({2}, {0}, along, along));
  graph.AddOutput(graph.AddConcat({2, 3}, {{empty.id, {0, 0}}, {row.id, {0, 0}}}));
  graph.AddOutput(graph.AddReduction(Reducer::kMin, {}, {2, 3},
                                     [&](const Index&, const Index& tap) { return row(tap) * scalar({}); }));
  trial.Output({3, 2, 1, 2, 2, 3, 1, 2}, kF32, [&](const Index& at) {
    return deep({at.rbegin(), at.rend()});
  });
  CHECK(trial.Interpret()[1] == Numbers{-INFINITY, -INFINITY});
  CHECK(trial.Interpret()[2] == Numbers{0, 0});
  trial.Check();
}

TEST_CASE("scatters replace or reduce in order, and ignore targets outside") {
  Trial trial;
  ir::Graph& graph = trial.graph;
  const Tensor x = trial.Input({4, 2}, kF32, {1, 2, 3, 4, 5, 6, 7, 8});
  const Tensor rows = trial.Input({5}, kS64, {2, 0, 2, 4, -1});
  const Tensor base = graph.AddMap(x.shape, kF32, [&](const Index& at) { return x(at) * 10.0F; });
  for (const std::optional<Reducer> reducer : {std::optional<Reducer>(), std::optional(Reducer::kSum)}) {
    const Tensor result = graph.AddScatter(
        base, {2}, {5},
        [&](const Index& at) {
          return ir::Update{{rows({at[1]}), at[0]}, x({at[1], at[0]})};
        },
        reducer);
    trial.Output(x.shape, kF32, [&](const Index& at) { return result(at) - base(at); });
  }
  CHECK(trial.Interpret()[0] == Numbers{-7, -16, 0, 0, -45, -54, 0, 0});
  CHECK(trial.Interpret()[1] == Numbers{3, 4, 0, 0, 6, 8, 0, 0});
  trial.Check();
  trial.Check("nvidia");
}

TEST_CASE("prefix sums") {
  Trial trial;
  Numbers values(2 * 1100);
  std::iota(values.begin(), values.end(), -700);
  trial.graph.AddOutput(PrefixSum(trial.graph, trial.Input({2, 1100}, kS32, values)));
  for (const auto row : {values.begin(), values.begin() + 1100}) std::partial_sum(row, row + 1100, row);
  CHECK(trial.Interpret()[0] == values);
  trial.Check();
}

TEST_CASE("the largest keys come in order, ties by position and NaN first") {
  Trial few;
  few.graph.AddOutput(TopPositions(few.graph, few.Input({7}, kF32, {1, -0.0, INFINITY, 0, NAN, 1, -3}), 7));
  CHECK(few.Interpret()[0] == Numbers{4, 2, 0, 5, 1, 3, 6});

  Numbers keys(5003);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<double>(i * 7919 % 1009) - 500;
  Numbers order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](double i) { return keys[static_cast<size_t>(i)]; });
  order.resize(3000);
  Trial many;
  many.graph.AddOutput(TopPositions(many.graph, many.Input({1, 5003}, kF32, keys), 3000));
  CHECK(many.Run(Compile(many.graph, TestProfile()))[0] == order);
}

TEST_CASE("an uneven concatenation of many parts takes a few kernels") {
  Trial trial;
  const Tensor x = trial.Input({3, 200});
  std::vector<ir::Concat::Part> parts;
  int64_t width = 0;
  for (int64_t i = 0; i < 60; width += 5 + i++) {
    const Tensor part = trial.graph.AddMap({3, 5 + i}, kF32, [&](const Index& at) {
      return Max(x({at[0], at[1] + i}), 0.0F);
    });
    parts.push_back({part.id, {0, width}});
  }
  trial.graph.AddOutput(trial.graph.AddConcat({3, width}, parts));
  for (const char* family : {"cpu", "mali"}) {
    const Plan plan = Compile(trial.graph, TestProfile(family));
    CHECK(plan.kernels.size() <= 3);
    trial.Check(plan);
  }
}

// A padded 3x3 convolution in groups, of an NCHW image with OIHW weights.
Tensor ConvolveChannelsFirst(Trial& trial, const Tensor& x, int64_t channels, int64_t groups) {
  const int64_t inputs = x.shape[1] / groups;
  const int64_t outputs = channels / groups;
  const Tensor weights = trial.Constant({channels, inputs, 3, 3});
  const auto pixel = [&](const Index& at, const Index& tap) {
    const Index source{at[0], at[1] * inputs + tap[2], at[3] + tap[0] - 1, at[4] + tap[1] - 1};
    return Select(Within(source[2], x.shape[2]) && Within(source[3], x.shape[3]), x(source), 0.0F);
  };
  const auto weight = [&](const Index& at, const Index& tap) {
    return weights({at[1] * outputs + at[2], tap[2], tap[0], tap[1]});
  };
  const ir::Shape shape{1, groups, outputs, x.shape[2], x.shape[3]};
  const Tensor sums = inputs > 1 ? trial.graph.AddContraction(shape, {3, 3, inputs}, pixel, weight)
                                 : trial.graph.AddReduction(Reducer::kSum, shape, {3, 3, 1},
                                                            [&](const Index& at, const Index& tap) {
                                                              return pixel(at, tap) * weight(at, tap);
                                                            });
  trial.graph.KeepInnermost(sums, inputs > 1 ? 2 : 1);
  const Tensor result = trial.graph.AddMap({1, channels, x.shape[2], x.shape[3]}, kF32, [&](const Index& at) {
    return Max(sums({at[0], FloorDiv(at[1], outputs), FloorMod(at[1], outputs), at[2], at[3]}), 0.0F);
  });
  trial.graph.KeepInnermost(result, 1);
  return result;
}

TEST_CASE("a channels-first network reads whole vectors and packed weights") {
  Trial trial;
  const Tensor first = ConvolveChannelsFirst(trial, trial.Input({1, 3, 7, 5}), 16, 1);
  const Tensor depthwise = ConvolveChannelsFirst(trial, first, 16, 16);
  const Tensor joined =
      trial.graph.AddConcat({1, 32, 7, 5}, {{first.id, {0, 0, 0, 0}}, {depthwise.id, {0, 16, 0, 0}}});
  trial.graph.AddOutput(ConvolveChannelsFirst(trial, joined, 8, 2));

  const Plan plan = Compile(trial.graph, TestProfile("mali"), {.fuse = false});
  CHECK(plan.prepare.size() == 2);
  const auto gathers = [&](const Launch& launch) {
    return plan.kernels[launch.kernel].source.find(".s3]") != std::string::npos;
  };
  // Only the copy to the output does.
  CHECK(std::ranges::count_if(plan.run, gathers) <= 1);
  trial.Check("auto", 1e-6);
  trial.Check("mali", 1e-6);
}

}  // namespace
}  // namespace clfuse::test
