#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "runtime/executable.hpp"

namespace clfuse::test {

inline constexpr size_t kSampleItems = 256;

// output[i] = input[i] + 2 * (10 * i): weights that are prepared once, then two launches through the arena.
inline Plan SamplePlan() {
  constexpr size_t kBytes = kSampleItems * sizeof(float);
  auto ramp = std::make_shared<std::vector<float>>(kSampleItems);
  std::iota(ramp->begin(), ramp->end(), 0.0F);
  const auto launch = [](std::vector<size_t> blocks, uint32_t factor) {
    return Launch{
        .blocks = std::move(blocks), .scalars = {factor}, .groups = kSampleItems / 16, .group_size = 16};
  };
  using enum Block::Role;
  return {
      .prelude = "#define I get_global_id(0)\n",
      .kernels = {{"add",
                   "kernel void add(global float* y, global const float* a, global const float* b, uint k) "
                   "{ y[I] = a[I] + k * b[I]; }"}},
      .blocks = {{kInput, kBytes, ir::DataType::kF32},
                 {kOutput, kBytes, ir::DataType::kF32},
                 {kPreparation, kBytes},
                 {.role = kWeights, .bytes = kBytes, .jobs = {0}},
                 {kArena, kBytes}},
      .inputs = {0},
      .outputs = {1},
      .uploads = {{.block = 2, .bytes = kBytes, .data = {ramp, ramp->data()}}},
      .prepare = {launch({3, 2, 2}, 9)},
      .run = {launch({4, 0, 3}, 1), launch({1, 4, 3}, 1)},
  };
}

// A plan of one input and one output of kSampleItems floats, ready to run.
struct LoadedPlan {
  explicit LoadedPlan(const Plan& plan, const Options& options = {.cache = false})
      : device(Device::Open("")),
        queue(std::make_shared<Queue>(device, options)),
        allocator(MakeDeviceAllocator(queue, options)),
        programs(device, options),
        input(NewTensor()),
        output(NewTensor()) {
    programs.Build(plan);
    executable = std::make_unique<Executable>(plan, programs, queue, *allocator, options);
  }

  std::unique_ptr<DeviceBuffer> NewTensor() const {
    return allocator->Allocate(kSampleItems * sizeof(float), Allocator::Usage::kTransfer);
  }

  void Enqueue(DeviceBuffer& from, DeviceBuffer& to) const {
    executable->Run(std::array{&from}, std::array{&to});
  }

  static void Fill(DeviceBuffer& buffer, float value) {
    std::fill_n(static_cast<float*>(buffer.Map()), kSampleItems, value);
    buffer.Unmap();
  }

  static float Last(DeviceBuffer& buffer) {
    const float value = static_cast<const float*>(buffer.Map())[kSampleItems - 1];
    buffer.Unmap();
    return value;
  }

  // The last element of the output when the input is all `value`.
  float Run(float value) const {
    Fill(*input, value);
    Enqueue(*input, *output);
    return Last(*output);
  }

  std::shared_ptr<Device> device;
  std::shared_ptr<Queue> queue;
  std::unique_ptr<Allocator> allocator;
  Programs programs;
  std::unique_ptr<DeviceBuffer> input;
  std::unique_ptr<DeviceBuffer> output;
  std::unique_ptr<Executable> executable;
};

// What SamplePlan adds to the last element.
inline constexpr float kSampleGain = 20 * (kSampleItems - 1);

}  // namespace clfuse::test
