// Weights that plans share, tensors at an offset, and launches in pieces.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/buffer_slice.hpp"
#include "support/error.hpp"
#include "tests/kernels/trial.hpp"

namespace clfuse::test {
namespace {

using ir::Index;
using ir::Tensor;

// Adds up what it hands out.
class CountingAllocator : public Allocator {
 public:
  explicit CountingAllocator(std::unique_ptr<Allocator> inner) : inner_(std::move(inner)) {}
  std::unique_ptr<DeviceBuffer> Allocate(size_t bytes, Usage usage) override {
    allocated += bytes;
    return inner_->Allocate(bytes, usage);
  }
  size_t allocated = 0;

 private:
  std::unique_ptr<Allocator> inner_;
};

// Every result is the sum of its row of the input, times `weight`.
Plan RowSums(int64_t rows, double weight) {
  Trial trial;
  const Tensor weights = trial.Constant({256, 256}, ir::DataType::kF32, {weight});
  const Tensor x = trial.Input({rows, 256});
  trial.graph.AddOutput(trial.graph.AddContraction(
      {rows, 256}, {256},
      [&](const Index& at, const Index& k) {
        return x({at[0], k[0]});
      },
      [&](const Index& at, const Index& k) {
        return weights({at[1], k[0]});
      }));
  return Compile(trial.graph, TestProfile("cpu"));
}

TEST_CASE("plans share equal weights, and take tensors at any offset of one buffer") {
  const Options options{.cache = false};
  const auto queue = std::make_shared<Queue>(TestDevice(), options);
  CountingAllocator allocator(MakeDeviceAllocator(queue, options));
  Programs programs(TestDevice(), options);
  WeightStore store;
  const auto load = [&](const Plan& plan) {
    programs.Build(plan);
    allocator.allocated = 0;
    return std::make_unique<Executable>(plan, programs, queue, allocator, options, &store);
  };
  auto first = load(RowSums(48, 1));
  const auto second = load(RowSums(96, 1));
  CHECK(allocator.allocated == 0);
  const auto other = load(RowSums(96, 2));
  CHECK(allocator.allocated > 0);
  first.reset();

  constexpr size_t kCount = 96 * 256;
  const auto whole = allocator.Allocate((2 * kCount + 3) * sizeof(float), Allocator::Usage::kTransfer);
  BufferSlice input(*whole, sizeof(float), kCount * sizeof(float));
  BufferSlice output(*whole, (kCount + 2) * sizeof(float), kCount * sizeof(float));
  for (const auto& [executable, sum] : {std::pair{second.get(), 256.0F}, {other.get(), 512.0F}}) {
    std::fill_n(static_cast<float*>(whole->Map()), 2 * kCount + 3, 1.0F);
    whole->Unmap();
    executable->Run(std::array<DeviceBuffer*, 1>{&input}, std::array<DeviceBuffer*, 1>{&output});
    const auto* results = static_cast<const float*>(output.Map());
    CHECK(std::count(results, results + kCount, sum) == kCount);
    CHECK(results[-1] + results[kCount] == 2);
    output.Unmap();
  }
  CHECK_THROWS_AS(BufferSlice(*whole, whole->Bytes() - 1, 2), Error);
}

TEST_CASE("a mobile GPU's long scans and maps run in pieces, with the same results") {
  constexpr int kSteps = 25000;
  Trial trial;
  const Tensor start = trial.Input({1, 4}, ir::DataType::kS32, {0, 1, 2, 3});
  const Tensor counts = trial.graph.AddScan({start}, kSteps, [&](const std::vector<Tensor>& previous) {
    return std::vector{trial.graph.AddMap(previous[0].shape, start.type,
                                          [&](const Index& at) { return previous[0](at) + at[1]; })};
  })[0];
  trial.Output({4}, start.type, [&](const Index& at) { return counts({0, kSteps - 1, at[0]}); });
  const Tensor sums =
      trial.graph.AddReduction(ir::Reducer::kMax, {1024}, {1 << 15}, [&](const Index& at, const Index&) {
        // Costly by estimate, though the driver takes it all out of the loop. It adds zero.
        return ToFloat(at[0]) + Tanh(Sin(Log(ToFloat(start({0, 1})))));
      });
  trial.graph.AddOutput(sums);

  DeviceProfile profile = TestProfile("mali");
  profile.compute_units = 1;
  const Plan plan = Compile(trial.graph, profile);
  std::map<size_t, int> launches;
  for (const Launch& launch : plan.run) ++launches[launch.kernel];
  CHECK(std::ranges::count_if(launches, [](const auto& entry) { return entry.second > 1; }) == 2);
  const double total = kSteps * (kSteps - 1.0) / 2;
  Numbers positions(1024);
  std::iota(positions.begin(), positions.end(), 0);
  CHECK(trial.Run(plan) == std::vector{Numbers{total, total + 1, total + 2, total + 3}, positions});
}

}  // namespace
}  // namespace clfuse::test
