#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ops/type.hpp"

// An ONNX graph as plain data, which outlives the call in which ONNX Runtime shows it.
namespace clfuse::ort {

using ir::Shape;

struct TensorSpec {
  bool HasFixedShape() const;
  // Of a tensor of its element type that has `extents`.
  size_t Bytes(const Shape& extents) const;

  std::string name;
  // ONNX's name for its type, and ours if we have one.
  std::string type_name;
  std::optional<ops::Element> element;
  // As far as ONNX Runtime has inferred it: free dimensions are -1, and an unknown rank leaves none.
  std::optional<Shape> shape;
  // The model's name for each axis of that, or "".
  std::vector<std::string> dimensions;
  bool is_constant = false;
  // Of a constant. It is ONNX Runtime's memory, good only during the call, until a ConstantStore takes it.
  std::shared_ptr<const void> data;
};

using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, TensorSpec>;

// In place of an optional input or output.
inline constexpr size_t kAbsent = SIZE_MAX;

struct NodeSpec {
  // As in `Conv "stem"`.
  std::string Title() const { return name.empty() ? type : type + " \"" + name + "\""; }

  // With its domain unless that is the standard one, as in "com.microsoft.Gelu".
  std::string type;
  std::string name;
  // The opset in which the operator last changed.
  int version = 0;
  // Positions in Network::tensors. The implicit inputs are what the node's subgraphs read from outside.
  std::vector<size_t> inputs;
  std::vector<size_t> implicit_inputs;
  std::vector<size_t> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  // Whether a provider has taken it already.
  bool is_assigned = false;
};

struct Network {
  std::vector<TensorSpec> tensors;
  // Producers come first.
  std::vector<NodeSpec> nodes;
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;
};

}  // namespace clfuse::ort
