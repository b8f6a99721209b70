#pragma once

#include <doctest/doctest.h>

#include <array>
#include <memory>
#include <vector>

#include "session/device_choice.hpp"
#include "session/partition.hpp"

namespace clfuse::test {

inline std::shared_ptr<Model> OpenModel(Options options = {}) {
  options.cache = false;
  const DeviceChoice choice = ChooseDevice(options, "the test");
  REQUIRE_MESSAGE(choice.device, choice.no_device_reason);
  return std::make_shared<Model>(choice.device, options);
}

// y[i] = scale * (x[i] + x[i + 1]), around the end. The key is the scale, which reaches the kernels as an
// argument: signatures of one length share their kernels. Without fusion, the sum lies in the arena.
inline InputSignature Neighbours(int64_t length, int scale = 1) {
  return {{{length}}, std::to_string(scale)};
}

inline LoweredPartition LowerNeighbours(const InputSignature& signature) {
  const ir::Shape& shape = signature.shapes.at(0);
  const int scale = std::stoi(signature.key);
  ir::Graph graph;
  graph.BeginLayer("times " + signature.key);
  const ir::Tensor x = graph.AddInput(shape, ir::DataType::kS32);
  const ir::Tensor sum = graph.AddMap(
      shape, x.type, [&](const ir::Index& at) { return x(at) + x({FloorMod(at[0] + 1, shape[0])}); });
  graph.AddOutput(
      graph.AddMap(shape, x.type, [&](const ir::Index& at) { return sum(at) * ir::Parameter(scale); }));
  return {std::move(graph), scale};
}

// Runs an instance of LowerNeighbours in place, on numbers that start at `first`.
inline bool ComputesNeighbours(Instance& instance, int32_t first = 0) {
  const auto length = static_cast<int32_t>(instance.OutputShapes().at(0).at(0));
  std::vector<int32_t> values;
  std::vector<int32_t> expected;
  for (int32_t i = 0; i < length; ++i) {
    values.push_back(first + i);
    expected.push_back(instance.HostNotes<int>() * (2 * first + i + (i + 1) % length));
  }
  const size_t bytes = values.size() * sizeof(int32_t);
  instance.Run(std::array{HostInput{values.data(), bytes}}, std::array{HostOutput{values.data(), bytes}});
  return values == expected;
}

}  // namespace clfuse::test
