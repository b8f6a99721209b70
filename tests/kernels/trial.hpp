#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "compiler/compile.hpp"
#include "runtime/executable.hpp"

namespace clfuse::test {

using Numbers = std::vector<double>;

// The device of the tests, with what its probes confirm, or a typical one of `family` within its limits.
DeviceProfile TestProfile(std::string_view family = "auto");
std::shared_ptr<Device> TestDevice();

// A graph with data, to compute on the device and with the interpreter.
class Trial {
 public:
  ir::Graph graph;

  // Without `values`, seeded ones: floats in [-1, 1], and integers over their type's range.
  ir::Tensor Input(const ir::Shape& shape, ir::DataType type = ir::DataType::kF32,
                   const Numbers& values = {});
  ir::Tensor Constant(const ir::Shape& shape, ir::DataType type = ir::DataType::kF32,
                      const Numbers& values = {});
  // Adds the map, and makes it an output.
  void Output(const ir::Shape& shape, ir::DataType type, const ir::Graph::MapBody& value);

  // Each output's elements.
  std::vector<Numbers> Interpret() const;
  std::vector<Numbers> Run(const Plan& plan, size_t repeats = 1) const;

  // Checks that the plan's floats are within `tolerance` of the largest expected one, and its integers equal.
  void Check(const Plan& plan, double tolerance = 0) const;
  void Check(std::string_view family = "auto", double tolerance = 0) const {
    Check(Compile(graph, TestProfile(family)), tolerance);
  }

 private:
  std::vector<std::byte> Encode(const ir::Shape& shape, ir::DataType type, const Numbers& values) const;
  Numbers Decode(int tensor, const void* elements) const;

  std::vector<std::vector<std::byte>> inputs_;
  mutable std::vector<Numbers> expected_;
};

}  // namespace clfuse::test
