#pragma once

#include <functional>

#include "hosts/onnxruntime/node.hpp"

namespace clfuse::ort {

// A node's outputs, in order. Those behind the last that is wanted may be missing.
struct Results {
  Results(Value only) : values{std::move(only)} {}             // NOLINT(*-explicit-*)
  Results(std::vector<Value> all) : values(std::move(all)) {}  // NOLINT(*-explicit-*)
  Results(std::initializer_list<Value> all) : values(all) {}

  std::vector<Value> values;
};

// Translates one operator, at every opset, into calls of ops::.
struct Rule {
  std::string_view type;
  std::function<Results(const Node&)> lower;
  // The inputs whose elements decide shapes, and must be known while lowering.
  std::vector<size_t> host_inputs{};
  // Whether the results follow from the shapes of the inputs alone.
  bool reads_only_shapes = false;
};

using Rules = std::vector<Rule>;

// Throws Refusal if there is none.
const Rule& RuleFor(const NodeSpec& node);

// One for each file of rules/.
Rules DecoderRules();
Rules ElementwiseRules();
Rules ImageRules();
Rules IndexingRules();
Rules MovementRules();
Rules NormalizationRules();
Rules ProductRules();
Rules QuantizationRules();
Rules RecurrentRules();
Rules ReductionRules();
Rules SignalRules();
Rules TransformerRules();

}  // namespace clfuse::ort
