// Short launches that run as one.

#include <doctest/doctest.h>

#include "tests/kernels/layers.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Index;
using ir::Tensor;

// With the device's own schedules: PoCL never finishes building a choice among several members with barriers.
DeviceProfile WithMegakernels() {
  DeviceProfile profile = TestProfile();
  if (profile.group_counter == GroupCounter::kNone) profile.group_counter = GroupCounter::kPortable;
  return profile;
}

// Each block is a norm, two products and a residual sum.
Trial Blocks(int count, int64_t rows, int64_t width, ir::DataType type = kF32) {
  Trial trial;
  Tensor x = trial.Input({rows, width}, type);
  for (int block = 0; block < count; ++block) {
    const Tensor wide = Dense(trial, Normalized(trial, x), 4 * width);
    const Tensor scaled =
        trial.graph.AddMap(wide.shape, type, [&](const Index& at) { return Max(wide(at), 0.0F) * 0.01F; });
    const Tensor change = Dense(trial, scaled, width);
    x = trial.graph.AddMap(x.shape, type, [&](const Index& at) { return x(at) + change(at); });
  }
  trial.graph.AddOutput(x);
  return trial;
}

size_t SourceBytes(const Plan& plan) {
  size_t bytes = 0;
  for (const Kernel& kernel : plan.kernels) bytes += kernel.source.size();
  return bytes;
}

TEST_CASE("a megakernel agrees with the interpreter, run after run") {
  const Trial trial = Blocks(3, 40, 64);
  const Plan plan = Compile(trial.graph, WithMegakernels());
  REQUIRE(plan.uses_megakernels);
  CHECK(plan.run.size() <= 2);
  trial.Check(plan, 1e-5);
  // A counter that did not return to zero would let work-groups of a later run start early, or never.
  CHECK(trial.Run(plan, 5) == trial.Run(plan));
}

TEST_CASE("members on tensor cores wait for each other too") {
  const DeviceProfile profile = TestProfile("nvidia");
  if (profile.group_counter == GroupCounter::kNone) return;
  const Trial trial = Blocks(2, 70, 512, kF16);
  const Plan plan = Compile(trial.graph, profile, {.fast_math = true, .aligned_tensors = true});
  CHECK(plan.uses_megakernels);
  CHECK(plan.uses_warpgroups == profile.has_warpgroups);
  trial.Check(plan, 4e-3);
}

TEST_CASE("repeated blocks share the text of a megakernel, however many there are") {
  const DeviceProfile profile = WithMegakernels();
  const Plan few = Compile(Blocks(3, 40, 64).graph, profile);
  const Plan many = Compile(Blocks(60, 40, 64).graph, profile);
  CHECK(many.run.size() <= 60);
  CHECK(SourceBytes(many) < 4 * SourceBytes(few));
}

TEST_CASE("launches stay apart where they keep the device busy, or without fusion") {
  const DeviceProfile profile = WithMegakernels();
  CHECK(!Compile(Blocks(2, 4096, 512).graph, profile).uses_megakernels);
  CHECK(!Compile(Blocks(2, 40, 64).graph, profile, {.fuse = false}).uses_megakernels);
}

}  // namespace
}  // namespace clfuse::test
