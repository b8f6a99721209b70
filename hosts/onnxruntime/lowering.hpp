#pragma once

#include "hosts/onnxruntime/rules.hpp"
#include "session/partition.hpp"

namespace clfuse::ort {

// The most elements of a tensor that shape arithmetic is expected to have.
inline constexpr int64_t kMostHostElements = 64;

// Adds a network's nodes to a graph, one by one. Small results that follow from constants and shapes are
// computed on the host.
class NetworkLowering {
 public:
  NetworkLowering(const Network& network, ir::Graph& graph)
      : network_(network), builder_(graph), values_(network.tensors.size()) {}

  // These two say what a tensor is that no lowered node produces.
  void AddInput(size_t tensor, Shape shape);
  void AddConstant(size_t tensor, Shape shape, std::shared_ptr<const void> data);
  // Throws Unsupported.
  void Lower(const NodeSpec& node);

  bool Has(size_t tensor) const { return values_[tensor] || network_.tensors[tensor].is_constant; }
  const Value& ValueOf(size_t tensor);
  const std::vector<RunCheck>& Checks() const { return checks_; }
  ops::Builder& GetBuilder() { return builder_; }

 private:
  void Define(size_t tensor, const Value& value);

  const Network& network_;
  ops::Builder builder_;
  std::vector<std::optional<Value>> values_;
  std::vector<RunCheck> checks_;
};

// How an input of a fused node reaches its graph.
enum class InputRole : uint8_t {
  kDevice,
  // Its elements decide shapes. They are part of the signature's key, and constants of the graph.
  kKey,
  // It is a constant already.
  kNone,
};

// One for each of the network's inputs.
std::vector<InputRole> InputRolesOf(const Network& network);

struct OutputPlan {
  Shape shape;
  size_t bytes = 0;
  // Its elements, if the host has computed them. Otherwise it is the graph's next output.
  std::shared_ptr<const void> known;
};

// The host's notes of a lowered partition.
struct RunPlan {
  // One for each of the network's outputs.
  std::vector<OutputPlan> outputs;
  // If there are any, the graph's last output has a boolean for each, which is true if that has happened.
  std::vector<std::string> failures;
};

// A pure function. `signature` has a shape for each input, and as its key the bytes of the kKey inputs.
LoweredPartition LowerPartition(const Network& network, const InputSignature& signature);

}  // namespace clfuse::ort
