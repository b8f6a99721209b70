#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "compiler/ir/graph.hpp"

namespace clfuse::ir {

// Computes a graph's tensors on the host, element by element: the reference for operators and for the
// compiler, and what folds shape arithmetic. Float sums and products are kept in double until they are
// stored.
class Interpreter {
 public:
  // The graph may grow between calls.
  explicit Interpreter(const Graph& graph) : graph_(graph) {}

  // Copies the dense elements of the graph's input number `input`. Set inputs before evaluating their
  // readers.
  void SetInput(int input, std::span<const std::byte> elements);

  // The dense elements of a tensor, valid as long as this and the graph. Computes only what it needs, once.
  // Throws Error if that includes an input that is not set.
  std::span<const std::byte> Evaluate(int tensor);

 private:
  class Tape;

  const TensorNode& NodeOf(int tensor) const { return graph_.Tensors().at(static_cast<size_t>(tensor)); }
  bool IsKnown(int tensor) const;
  const std::byte* ElementsOf(int tensor) const;
  // The tensors that are computed together with `tensor`: those of its scan, or itself.
  std::vector<int> GroupOf(int tensor) const;
  void ComputeGroup(const std::vector<int>& group);
  // All of a map, reduction or contraction, or one step of it.
  void ComputePoints(int tensor, std::optional<int64_t> step);
  void Place(int source, const Shape& origin, int tensor);
  void ApplyUpdates(const Scatter& scatter, int tensor);

  const Graph& graph_;
  std::map<int, std::vector<std::byte>> computed_;
};

}  // namespace clfuse::ir
