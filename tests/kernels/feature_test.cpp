// Optional features, on a driver that has them. CLFUSE_REQUIRE_FEATURES_IN_TESTS makes their absence a
// failure.

#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/kernels/trial.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Index;
using ir::Reducer;
using ir::Tensor;

bool Required() { return std::getenv("CLFUSE_REQUIRE_FEATURES_IN_TESTS") != nullptr; }

TEST_CASE("half arithmetic is used only with fast math, and stays near float32's sums") {
  const DeviceProfile profile = TestProfile("mali");
  REQUIRE((profile.has_half || !Required()));
  for (const int64_t k : {1024, 27}) {
    Trial trial;
    const Tensor x = trial.Input({37, k}, kF16);
    const Tensor weights = trial.Constant({22, k}, kF16);
    const Tensor sums = trial.graph.AddContraction(
        {37, 22}, {k},
        [&](const Index& at, const Index& tap) {
          return x({at[0], tap[0]});
        },
        [&](const Index& at, const Index& tap) {
          return weights({at[1], tap[0]});
        },
        kF16);
    trial.Output(sums.shape, kF16, sums);
    const auto multiplies_halves = [](const Plan& plan) {
      return plan.run.at(0).schedule.find("_half") != std::string::npos;
    };
    CHECK(!multiplies_halves(Compile(trial.graph, profile)));
    const Plan plan = Compile(trial.graph, profile, {.fast_math = true});
    CHECK(multiplies_halves(plan) == profile.has_half);
    if (profile.has_half) trial.Check(plan, 1.5e-3);
  }
}

TEST_CASE("reductions agree with the interpreter, by shuffles or by barriers") {
  const DeviceProfile profile = TestProfile("other");
  REQUIRE((profile.shuffle != Shuffle::kNone || !Required()));
  for (const ir::Shape& shape : {ir::Shape{3, 2048, 1}, {130, 72, 1}, {1, 200, 8}}) {
    Trial trial;
    const Tensor x = trial.Input(shape);
    const auto along_rows = [&](Reducer reducer, const ir::Graph::MapBody& term) {
      return trial.graph.AddReduction(reducer, {shape[0], 1, shape[2]}, {shape[1]},
                                      [&](const Index& at, const Index& tap) {
                                        return term({at[0], tap[0], at[2]});
                                      });
    };
    const Tensor peaks = along_rows(Reducer::kMax, x);
    const Tensor counts =
        along_rows(Reducer::kSum, [&](const Index& at) { return ToInt((x(at) - peaks(at)) * 100.0F); });
    trial.Output(shape, kF32, [&](const Index& at) { return x(at) + counts(at); });
    const Plan plan = Compile(trial.graph, profile);
    if (shape[1] == 2048) CHECK(plan.uses_shuffle == (profile.shuffle != Shuffle::kNone));
    trial.Check(plan);
  }
}

}  // namespace
}  // namespace clfuse::test
