#pragma once

#include <functional>
#include <map>
#include <set>

#include "hosts/litert/subgraph.hpp"
#include "ops/builder.hpp"

namespace clfuse::litert {

// The dense elements of small tensors that follow from shapes and constants, by tensor.
using KnownTensors = std::map<int, std::vector<std::byte>>;

// Lowers operators of a subgraph into one graph. A tensor that none of them computes becomes a constant or an
// input of the graph when a rule first asks for its elements.
class Lowering {
 public:
  // Gives the shape of such an input.
  using ShapeSource = std::function<ir::Shape(int tensor)>;

  Lowering(const Subgraph& subgraph, ShapeSource shape_of, KnownTensors known = {})
      : subgraph_(subgraph), shape_of_(std::move(shape_of)), known_(std::move(known)) {}

  // If it throws, the operator's outputs are left for the host to compute.
  void Lower(const Operator& op);
  // Leaves them to the host after all.
  void Forget(const Operator& op);

  ops::Builder& Builder() { return builder_; }
  const TensorInfo& Info(int tensor) const { return subgraph_.tensors.at(static_cast<size_t>(tensor)); }
  ir::Shape ShapeOf(int tensor) const;
  // Integers of 32 bits and more are plain, whatever scale they have, unless `scale_wide` is set.
  ops::Type TypeOf(int tensor, const std::string& name, bool scale_wide = false);
  ops::Value Read(int tensor, const std::string& name);
  void Write(int tensor, const ops::Value& value);

  // The host's tensors that are the graph's inputs, in its order.
  const std::vector<int>& Inputs() const { return inputs_; }
  const std::set<int>& WrittenVariables() const { return written_variables_; }
  ir::Graph TakeGraph() { return std::move(graph_); }

 private:
  ops::Type BlockwiseType(const TensorInfo& info, const std::string& name);
  ops::Value Bind(int tensor, const std::string& name);

  const Subgraph& subgraph_;
  ShapeSource shape_of_;
  KnownTensors known_;
  ir::Graph graph_;
  ops::Builder builder_{graph_};
  std::map<int, ops::Value> values_;
  std::vector<int> inputs_;
  std::set<int> written_variables_;
};

}  // namespace clfuse::litert
