#include "tests/kernels/trial.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/scalar.hpp"
#include "session/probe.hpp"

namespace clfuse::test {
namespace {

const Options kOptions{.cache = false, .poison = true};

}  // namespace

std::shared_ptr<Device> TestDevice() {
  static const auto* const device = new std::shared_ptr<Device>(Device::Open(""));
  return *device;
}

DeviceProfile TestProfile(std::string_view family) {
  Programs programs(TestDevice(), kOptions);
  return ProbeInstructions(TestDevice(), ProfileAs(TestDevice()->Info().profile, family), programs.Cache());
}

std::vector<std::byte> Trial::Encode(const ir::Shape& shape, ir::DataType type, const Numbers& values) const {
  std::mt19937_64 random(graph.Tensors().size());
  std::vector<std::byte> bytes(BytesOf(type, ir::ElementCount(shape)));
  for (int64_t i = 0; i < static_cast<int64_t>(bytes.size() / SizeOf(type)); ++i) {
    ir::Scalar value{static_cast<int64_t>(random()), std::uniform_real_distribution<float>(-1, 1)(random)};
    if (!values.empty()) {
      const double given = values[static_cast<size_t>(i) % values.size()];
      value = {std::abs(given) < 1e18 ? static_cast<int64_t>(given) : 0, static_cast<float>(given)};
    }
    WriteElement(bytes.data(), HeldAs(type), i, value);
  }
  return bytes;
}

Numbers Trial::Decode(int tensor, const void* elements) const {
  const ir::TensorNode& node = graph.Tensors()[static_cast<size_t>(tensor)];
  Numbers numbers(static_cast<size_t>(ir::ElementCount(node.shape)));
  for (size_t i = 0; i < numbers.size(); ++i) {
    const ir::Scalar value = ReadElement(elements, node.type, static_cast<int64_t>(i));
    numbers[i] =
        ValueTypeOf(node.type) == ir::ValueType::kFloat ? value.real : static_cast<double>(value.integer);
  }
  return numbers;
}

ir::Tensor Trial::Input(const ir::Shape& shape, ir::DataType type, const Numbers& values) {
  inputs_.push_back(Encode(shape, type, values));
  return graph.AddInput(shape, type);
}

ir::Tensor Trial::Constant(const ir::Shape& shape, ir::DataType type, const Numbers& values) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(Encode(shape, type, values));
  return graph.AddConstant(shape, type, {bytes, bytes->data()});
}

void Trial::Output(const ir::Shape& shape, ir::DataType type, const ir::Graph::MapBody& value) {
  graph.AddOutput(graph.AddMap(shape, type, value), type);
}

std::vector<Numbers> Trial::Interpret() const {
  if (expected_.size() == graph.Outputs().size()) return expected_;
  ir::Interpreter interpreter(graph);
  for (size_t i = 0; i < inputs_.size(); ++i) interpreter.SetInput(static_cast<int>(i), inputs_[i]);
  expected_.clear();
  for (const int output : graph.Outputs())
    expected_.push_back(Decode(output, interpreter.Evaluate(output).data()));
  return expected_;
}

std::vector<Numbers> Trial::Run(const Plan& plan, size_t repeats) const {
  Programs programs(TestDevice(), kOptions);
  programs.Build(plan);
  const auto queue = std::make_shared<Queue>(TestDevice(), kOptions);
  const auto allocator = MakeDeviceAllocator(queue, kOptions);
  std::vector<std::unique_ptr<DeviceBuffer>> owned;
  const auto allocate = [&](const std::vector<size_t>& blocks) {
    std::vector<DeviceBuffer*> buffers;
    for (const size_t block : blocks) {
      const size_t bytes = std::max<size_t>(plan.blocks[block].bytes, 1);
      buffers.push_back(owned.emplace_back(allocator->Allocate(bytes, Allocator::Usage::kTransfer)).get());
    }
    return buffers;
  };
  const std::vector<DeviceBuffer*> inputs = allocate(plan.inputs);
  const std::vector<DeviceBuffer*> outputs = allocate(plan.outputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::ranges::copy(inputs_[i], static_cast<std::byte*>(inputs[i]->Map()));
    inputs[i]->Unmap();
  }
  Executable executable(plan, programs, queue, *allocator, kOptions);
  for (size_t run = 0; run < repeats; ++run) executable.Run(inputs, outputs);
  std::vector<Numbers> results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    results.push_back(Decode(graph.Outputs()[i], outputs[i]->Map()));
    outputs[i]->Unmap();
  }
  return results;
}

void Trial::Check(const Plan& plan, double tolerance) const {
  const std::vector<Numbers> expected = Interpret();
  const std::vector<Numbers> got = Run(plan);
  for (size_t output = 0; output < expected.size(); ++output) {
    const ir::DataType type = graph.Tensors()[static_cast<size_t>(graph.Outputs()[output])].type;
    double allowed = 0;
    for (const double value : expected[output]) {
      if (std::isfinite(value) && ValueTypeOf(type) == ir::ValueType::kFloat)
        allowed = std::max(allowed, tolerance * std::abs(value));
    }
    const auto [want, have] = std::ranges::mismatch(expected[output], got[output], [&](double a, double b) {
      return a == b || std::abs(a - b) <= allowed || (std::isnan(a) && std::isnan(b));
    });
    const bool agrees = want == expected[output].end();
    CHECK_MESSAGE(agrees, "output ", output, " has ", agrees ? 0 : *have, " for ", agrees ? 0 : *want, " at ",
                  want - expected[output].begin(), ", last computed by ",
                  plan.run.empty() ? "" : plan.run.back().schedule);
  }
}

}  // namespace clfuse::test
