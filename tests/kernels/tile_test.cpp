// Every path and instruction that the device has, on sizes that fill no tile.

#include <doctest/doctest.h>

#include <map>

#include "compiler/schedule/schedule_text.hpp"
#include "tests/kernels/layers.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Index;
using ir::Tensor;

class PickTile : public ScheduleChooser {
 public:
  size_t Choose(const ScheduleChoice& choice) override {
    if (TileOf(choice.candidates.front()) == nullptr) return 0;
    candidates = choice.candidates;
    return pick;
  }

  size_t pick = 0;
  std::vector<Candidate> candidates;
};

// x times the weights, or times the transpose of a second input.
Trial Product(ir::DataType type, bool with_weights, int64_t m, int64_t n, int64_t k) {
  Trial trial;
  const Tensor x = trial.Input({2, m, k}, type);
  const Tensor y = with_weights ? trial.Constant({1, k, n}, type) : trial.Input({2, n, k}, type);
  trial.graph.AddOutput(trial.graph.AddContraction(
      {2, m, n}, {k},
      [&](const Index& at, const Index& tap) {
        const ir::Expr element = x({at[0], at[1], tap[0]});
        return type == kU8 ? element - ir::Parameter(7) : element;
      },
      [&](const Index& at, const Index& tap) {
        return with_weights ? y({0, tap[0], at[2]}) : y({at[0], at[2], tap[0]});
      },
      type));
  return trial;
}

TEST_CASE("narrow instructions agree with the interpreter on every path") {
  const DeviceProfile profile = TestProfile("nvidia");
  // Building is quick only where these instructions are real.
  const size_t stride = profile.has_matrix_instructions ? 3 : 1000;
  for (const ir::DataType type : {kU8, kF16, kF32}) {
    if (type != kU8 && !profile.has_matrix_instructions) continue;
    for (const bool with_weights : {true, false}) {
      const Trial trial = Product(type, with_weights, 75, with_weights ? 68 : 37, 168);
      PickTile chooser;
      const CompileOptions options{.fast_math = type == kF32, .aligned_tensors = true, .chooser = &chooser};
      Compile(trial.graph, profile, options);
      std::map<OperandPath, size_t> seen;
      for (const std::vector<Candidate> candidates = chooser.candidates; chooser.pick < candidates.size();
           ++chooser.pick) {
        const TileSchedule& tile = *TileOf(candidates[chooser.pick]);
        if (tile.instruction == Instruction::kFma || tile.instruction == Instruction::kWgmma ||
            seen[tile.path]++ % stride != 0)
          continue;
        trial.Check(Compile(trial.graph, profile, options), type == kF32 ? 1e-3 : 1e-5);
      }
      CHECK(seen.size() == (type == kF16 ? 3 : 2));
    }
  }
}

// Planning needs no such device.
DeviceProfile Hopper() {
  DeviceProfile profile = TestProfile("nvidia");
  profile.has_async_copies = profile.has_matrix_instructions = profile.has_warpgroups = true;
  return profile;
}

TEST_CASE("wgmma agrees with the interpreter on every tile") {
  for (const auto& [with_weights, m, n, k] :
       {std::tuple(true, 150, 260, 712), {false, 75, 37, 168}, {true, 16, 8, 8}}) {
    const Trial trial = Product(kF16, with_weights, m, n, k);
    PickTile chooser;
    const CompileOptions options{.aligned_tensors = true, .chooser = &chooser};
    REQUIRE(Compile(trial.graph, Hopper(), options).uses_warpgroups);
    if (!TestProfile().has_warpgroups) continue;
    for (; TileOf(chooser.candidates.at(chooser.pick))->instruction == Instruction::kWgmma; ++chooser.pick)
      trial.Check(Compile(trial.graph, Hopper(), options), 1e-5);
  }
}

TEST_CASE("the terms of a thin product are shared among work-groups") {
  Trial trial;
  trial.graph.AddOutput(Dense(trial, trial.Input({50, 3072}, kF16), 768));
  DeviceProfile profile = Hopper();
  profile.group_counter = GroupCounter::kNone;
  const Plan plan = Compile(trial.graph, profile, {.aligned_tensors = true});
  CHECK(plan.run.front().results == std::vector<ir::Shape>{{50, 4, 768}});
  if (TestProfile().has_warpgroups) trial.Check(plan, 1e-5);
}

TEST_CASE("floats agree with the interpreter on every path") {
  const DeviceProfile profile = TestProfile("nvidia");
  const size_t stride = profile.has_matrix_instructions ? 6 : 1000;
  for (const bool with_weights : {true, false}) {
    if (!with_weights && !profile.has_matrix_instructions) continue;
    const Trial trial = Product(kF32, with_weights, 75, with_weights ? 68 : 37, 168);
    PickTile chooser;
    const CompileOptions options{.aligned_tensors = true, .chooser = &chooser};
    Compile(trial.graph, profile, options);
    std::map<OperandPath, size_t> seen;
    for (const std::vector<Candidate> candidates = chooser.candidates; chooser.pick < candidates.size();
         ++chooser.pick) {
      if (seen[TileOf(candidates[chooser.pick])->path]++ % stride == 0)
        trial.Check(Compile(trial.graph, profile, options), 1e-5);
    }
    CHECK(seen.size() == (profile.has_matrix_instructions ? 4 : 3));
  }
}

// Weights in blocks of 32 terms, each with a scale and a zero point.
Trial BlockwiseProduct(ir::DataType type, int64_t m, int64_t n, int64_t k) {
  Trial trial;
  const Tensor x = trial.Input({m, k});
  const Tensor codes = trial.Constant({n, k}, type);
  const Tensor scales = trial.Constant({n, k / 32});
  const Tensor zeros = trial.Constant({n, k / 32}, type);
  const Tensor weights = trial.graph.AddMap({k, n}, kF32, [&](const Index& at) {
    const Index block{at[1], FloorDiv(at[0], 32)};
    return ToFloat(codes({at[1], at[0]}) - zeros(block)) * scales(block);
  });
  trial.graph.AddOutput(trial.graph.AddContraction(
      {m, n}, {k},
      [&](const Index& at, const Index& tap) {
        return x({at[0], tap[0]});
      },
      [&](const Index& at, const Index& tap) {
        return weights({tap[0], at[1]});
      }));
  return trial;
}

TEST_CASE("narrow weights are decoded where they are read") {
  for (const auto& [type, rows, family] : {std::tuple(kU4, 1, "auto"),
                                           {kS4, 21, "auto"},
                                           {kU4, 1, "nvidia"},
                                           {kS8, 40, "nvidia"},
                                           {kS4, 3, "mali"}}) {
    const Trial trial = BlockwiseProduct(type, rows, 106, 160);
    const Plan plan = Compile(trial.graph, TestProfile(family));
    CHECK(plan.prepare.empty());
    trial.Check(plan, 1e-5);
  }
}

TEST_CASE("float32 operands are never narrowed, whatever they were computed from") {
  Trial trial;
  const Tensor x = trial.Input({64, 256}, kF16, {299, 300, 301.5});
  const Tensor weights = trial.Constant({256, 128}, kF16);
  trial.graph.AddOutput(trial.graph.AddContraction(
      {64, 128}, {256},
      [&](const Index& at, const Index& tap) {
        return x({at[0], tap[0]}) * x({at[0], tap[0]});
      },
      [&](const Index& at, const Index& tap) {
        return weights({tap[0], at[1]});
      }));
  DeviceProfile profile = TestProfile("nvidia");
  profile.has_matrix_instructions = true;
  const Plan plan = Compile(trial.graph, profile);
  REQUIRE(!plan.uses_matrix_instructions);
  trial.Check(plan, 1e-5);
}

TEST_CASE("schedules are read as they are written, and as version 0.1 wrote them") {
  const Candidate tile = TileSchedule{OperandPath::kComputed, Instruction::kFma, 4, 1, 2, 3, 8, 32, 16, 5};
  CHECK(ParseCandidate("chained width=4 depth=1 rows=2 vectors=3 items=8 bands=32 split=16 unroll=5") ==
        tile);
  for (const Candidate& candidate :
       {tile, Candidate(RowSchedule{4, 2, 64}), Candidate(MapSchedule{8, 2, 4, 1}),
        Candidate(Algorithm::kWinograd), Candidate(TileSchedule{OperandPath::kStaged, Instruction::kMma}),
        Candidate(kWarpgroupTile), Candidate(AttentionSchedule{Instruction::kWgmma})}) {
    CHECK(ParseCandidate(Describe(candidate)) == candidate);
  }
  for (const char* text : {"", "rows width=4", "rows width=4 rows=x group=1", "rows width=4 =1 group=1"})
    CHECK(!ParseCandidate(text));
}

}  // namespace
}  // namespace clfuse::test
