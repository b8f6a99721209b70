// What a plan may cost: memory, arguments and the length of a launch.

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "tests/compiler/graphs.hpp"

namespace clfuse::test {
namespace {

size_t BytesOfRole(const Plan& plan, Block::Role role) {
  size_t bytes = 0;
  for (const Block& block : plan.blocks) bytes += block.role == role ? block.bytes : 0;
  return bytes;
}

ir::Tensor Dense(Layers& net, const ir::Tensor& x, const ir::Tensor& weights) {
  return net.graph.AddContraction(
      {x.shape[0], weights.shape[0]}, {x.shape[1]},
      [&](const ir::Index& at, const ir::Index& k) {
        return x({at[0], k[0]});
      },
      [&](const ir::Index& at, const ir::Index& k) {
        return weights({at[1], k[0]});
      });
}

TEST_CASE("tied weights are packed once, and all raw ones pass through one block") {
  constexpr size_t kMatrixBytes = 1024 * 1024 * sizeof(float);
  Layers net;
  const std::vector matrices{net.Weights({1024, 1024}), net.Weights({1024, 1024}), net.Weights({1024, 1024})};
  ir::Tensor x = net.Input({1, 1024});
  for (size_t layer = 0; layer < 12; ++layer) x = Dense(net, x, matrices[layer % 3]);
  const Plan plan = net.Finish(x, kCpuProfile);
  CHECK(plan.prepare.size() == 3);
  CHECK(BytesOfRole(plan, Block::Role::kWeights) < 3.1 * kMatrixBytes);
  CHECK(BytesOfRole(plan, Block::Role::kPreparation) == kMatrixBytes);
}

TEST_CASE("nested concatenations need a few times their largest tensor") {
  for (const DeviceProfile& device : {kCpuProfile, kDesktopProfile, kMaliProfile}) {
    Layers net;
    ir::Tensor x = net.Input({1, 14, 14, 32});
    for (int layer = 0; layer < 24; ++layer) {
      const ir::Tensor added = net.Convolve(net.Relu(x), 32);
      x = net.graph.AddConcat({1, 14, 14, x.shape[3] + 32},
                              {{x.id, {0, 0, 0, 0}}, {added.id, {0, 0, 0, x.shape[3]}}});
    }
    CHECK(net.Finish(x, device).arena_bytes <= 4 * BytesOf(x.type, ir::ElementCount(x.shape)));
  }
}

TEST_CASE("no kernel takes more arguments than OpenCL allows") {
  Layers net;
  ir::Tensor x = net.Input({64});
  for (int layer = 0; layer < 300; ++layer)
    x = net.Scale(net.Add(x, net.Input({64})), 1.0F + static_cast<float>(layer));
  for (const Launch& launch : net.Finish(x, kMaliProfile).run) {
    CHECK(launch.blocks.size() + launch.scalars.size() <= 128);
  }
}

TEST_CASE("what work-items exchange across a barrier is not restrict") {
  Layers net;
  const auto reverse = [&](const std::vector<ir::Tensor>& previous) {
    const ir::Tensor& state = previous[0];
    return std::vector{net.graph.AddMap(state.shape, state.type, [&](const ir::Index& at) {
      return state({at[0], at[1], 999 - at[2]}) + 1.0F;
    })};
  };
  const Plan plan = net.Finish(net.graph.AddScan({net.Input({1, 1000})}, 5, reverse)[0], kDesktopProfile);
  const std::string& source = plan.kernels.at(0).source;
  REQUIRE(source.find("CLK_GLOBAL_MEM_FENCE") != std::string::npos);
  CHECK(source.find("__global char* restrict") == std::string::npos);
}

TEST_CASE("a mobile GPU's launches stay short") {
  Layers net;
  const Plan plan = net.Finish(net.Convolve(net.Input({1, 512, 512, 256}), 256, 3), [] {
    DeviceProfile mali = kMaliProfile;
    mali.max_allocation_bytes = size_t{1} << 30;
    return mali;
  }());
  // A Mali-G52 of two cores does about 50 GFLOP/s.
  for (const Launch& launch : plan.run) CHECK(launch.flops / 50e9 < 0.25);
  CHECK(plan.kernels.size() == 2);
}

TEST_CASE("64-bit work is refused where the device has none") {
  DeviceProfile device = kMaliProfile;
  device.has_long = false;
  Layers net;
  const ir::Tensor x = net.Relu(net.Input({4}));
  net.graph.AddOutput(x);
  const ir::Tensor wide = net.graph.AddMap(
      {4}, ir::DataType::kS32, [&](const ir::Index& at) { return Convert(x(at), ir::ValueType::kLong) * 3; });
  CHECK_NOTHROW(RequireDeviceFits(net.graph, device));
  net.graph.AddOutput(wide);
  CHECK_THROWS_AS(RequireDeviceFits(net.graph, device), Unsupported);
}

}  // namespace
}  // namespace clfuse::test
