#include <doctest/doctest.h>

#include <algorithm>

#include "support/error.hpp"
#include "tests/compiler/graphs.hpp"

namespace clfuse::test {
namespace {

using ir::Index;
using ir::Tensor;

TEST_CASE("elementwise graphs, reshapes and the output join their producer") {
  for (const DeviceProfile& device : {kCpuProfile, kDesktopProfile, kMaliProfile}) {
    Layers net;
    const Tensor x = net.Input({1, 30, 30, 32});
    const Tensor y = net.Convolve(x, 32, 3);
    const Tensor gated = net.Add(net.Relu(y), net.Scale(y, 2));
    const Plan plan = net.Finish(net.Relu(net.Reshape(net.Add(gated, x), {900, 32})), device);
    CHECK(plan.run.size() == 1);
    CHECK(plan.arena_bytes == 0);
    CHECK(Compile(net.graph, device, {.fuse = false}).run.size() == 8);
  }
}

TEST_CASE("the parts of a concatenation are written in place, and a GPU runs them in one launch") {
  Layers net;
  const Tensor x = net.Input({1, 40, 40, 64});
  const Tensor a = net.Convolve(x, 32);
  const Tensor b = net.Convolve(x, 48, 3);
  const Tensor both = net.graph.AddConcat({1, 40, 40, 80}, {{a.id, {0, 0, 0, 0}}, {b.id, {0, 0, 0, 32}}});
  const Plan plan = net.Finish(net.Relu(both), kCpuProfile);
  CHECK(plan.run.size() == 2);
  CHECK(plan.arena_bytes == 0);
  CHECK(Compile(net.graph, kDesktopProfile).run.size() == 1);
}

TEST_CASE("a softmax is one launch") {
  for (const DeviceProfile& device : {kCpuProfile, kDesktopProfile, kMaliProfile}) {
    for (const ir::Shape& shape : {ir::Shape{1, 1001}, ir::Shape{4000, 21}, ir::Shape{12000, 768}}) {
      Layers net;
      CHECK(net.Finish(net.Softmax(net.Input(shape)), device).run.size() == 1);
    }
  }
}

TEST_CASE("a depthwise window joins the next convolution only where computing it again is cheap") {
  const auto launches = [](int64_t size, int64_t channels, const DeviceProfile& device) {
    Layers net;
    return net
        .Finish(net.Convolve(net.Relu(net.Depthwise(net.Input({1, size, size, 192}))), channels), device)
        .run.size();
  };
  CHECK(launches(14, 32, kDesktopProfile) == 1);
  CHECK(launches(56, 1024, kDesktopProfile) == 2);
  CHECK(launches(28, 64, kMaliProfile) == 2);
}

TEST_CASE("a gate joins the next convolution, unless many columns would repeat it") {
  const auto launches = [](int64_t channels) {
    Layers net;
    const Tensor gated = net.Add(net.Input({1, 14, 14, 672}), net.Input({1, 1, 1, 672}));
    return net.Finish(net.Convolve(gated, channels), kMaliProfile).run.size();
  };
  CHECK(launches(112) == 1);
  CHECK(launches(1024) == 2);
}

TEST_CASE("arithmetic on constants runs once") {
  Layers net;
  const Plan plan = net.Finish(net.Add(net.Input({64}), net.Relu(net.Weights({64}))), kCpuProfile);
  CHECK(plan.prepare.size() == 1);
  CHECK(plan.run.size() == 1);
  CHECK(plan.blocks.at(plan.uploads.at(0).block).role == Block::Role::kPreparation);
}

TEST_CASE("layers that differ in weights, parameters and names share a kernel") {
  Layers net;
  Tensor x = net.Input({1, 32, 32, 32});
  for (int i = 0; i < 6; ++i) {
    net.graph.BeginLayer("*/ secret " + std::to_string(i));
    x = net.Scale(net.Convolve(x, 32, 3), 1.5F + static_cast<float>(i));
  }
  const Plan plan = net.Finish(x, kCpuProfile);
  REQUIRE(plan.run.size() == 6);
  for (size_t i = 2; i < 5; ++i) CHECK(plan.run[i].kernel == plan.run[1].kernel);
  CHECK(plan.run[2].layers == std::vector<std::string>{"*/ secret 2"});
  for (const Kernel& kernel : plan.kernels) CHECK(kernel.source.find("secret") == std::string::npos);
}

TEST_CASE("a residual sum overwrites its operand") {
  Layers net;
  Tensor x = net.Convolve(net.Input({1, 32, 32, 64}), 64);
  for (int i = 0; i < 3; ++i) x = net.Add(x, net.Convolve(net.Convolve(x, 16, 3), 64, 3));
  CHECK(net.Finish(net.Convolve(x, 8, 3), kCpuProfile).arena_bytes ==
        size_t{32} * 32 * (64 + 16) * sizeof(float));
}

TEST_CASE("a scan's launches, text and memory do not grow with its steps") {
  const auto compile = [](int64_t steps) {
    Layers net;
    const Tensor start = net.Input({2, 40});
    const Tensor states = net.graph.AddScan({start}, steps, [&](const std::vector<Tensor>& previous) {
      const Tensor total = net.graph.AddReduction(ir::Reducer::kSum, {2, steps, 1}, {40},
                                                  [&](const Index& at, const Index& tap) {
                                                    return previous[0]({at[0], at[1], tap[0]});
                                                  });
      return std::vector{net.Add(previous[0], total)};
    })[0];
    return net.Finish(states, kDesktopProfile);
  };
  const Plan few = compile(100);
  const Plan many = compile(900);
  CHECK(many.run.size() == few.run.size());
  CHECK(many.kernels.at(0).source.size() <= few.kernels.at(0).source.size() + 40);
  CHECK(many.arena_bytes - few.arena_bytes == size_t{2} * 800 * 40 * sizeof(float));
}

TEST_CASE("kernels keep to a poor device's limits") {
  DeviceProfile poor = kDesktopProfile;
  poor.max_group_size = 48;
  poor.max_argument_bytes = 256;
  Layers net;
  Tensor x = net.Convolve(net.Input({1, 9, 9, 64}), 64, 3);
  for (int i = 0; i < 100; ++i) x = net.Scale(net.Add(x, net.Input(x.shape)), static_cast<float>(i));
  const Plan plan = net.Finish(net.Softmax(net.Reshape(x, {1, 5184})), poor);
  for (const auto* stage : {&plan.prepare, &plan.run}) {
    for (const Launch& launch : *stage) {
      CHECK(launch.group_size <= 48);
      CHECK(launch.blocks.size() * 8 + launch.scalars.size() * 4 <= 256);
    }
  }
}

TEST_CASE("a long elementwise chain becomes a few kernels of bounded size") {
  Layers net;
  Tensor x = net.Input({1000});
  for (int i = 0; i < 3000; ++i) x = net.Relu(net.Add(x, x));
  const Plan plan = net.Finish(x, kCpuProfile);
  CHECK(plan.run.size() <= 20);
  for (const Kernel& kernel : plan.kernels) CHECK(kernel.source.size() < 200000);
}

TEST_CASE("a tensor above the device's largest buffer is refused") {
  DeviceProfile small = kCpuProfile;
  small.max_allocation_bytes = 1000;
  Layers net;
  CHECK_THROWS_AS(net.Finish(net.Relu(net.Input({300})), small), Unsupported);
}

}  // namespace
}  // namespace clfuse::test
