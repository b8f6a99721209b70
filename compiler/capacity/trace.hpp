#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/graph.hpp"

namespace clfuse {

// What the outputs of a graph need, parted into a form and numbers. Two graphs with the same form differ only
// in their numbers and in the elements of their constants. Build the graph under ir::Tracing.
//
// Some numbers are facts that follow from the others, such as that ranges decide a comparison. A member
// called `first` is the place in `numbers` where those of its owner begin.
struct Trace {
  // The facts about a comparison, a minimum or a maximum of ints. kFirst is true, or the first operand.
  enum Outcome : uint8_t { kOpen, kFirst, kSecond };

  // The numbers of a node, by its operation:
  //   literal, parameter    its value; of a float its bits, whether it is a whole number, and that number
  //   sum                   the constant, then the weights
  //   floor division        the divisor, and whether the dividend is never negative
  //   load                  for each axis, whether the index is always below the extent
  //   comparison of ints    the Outcome
  struct Node {
    ir::Op op;
    ir::ValueType type;
    // Of a variable its number, of a load the place of its tensor.
    int name = 0;
    std::vector<size_t> operands{};
    size_t first = 0;
  };

  // Its numbers are its shape, the extents that its definition runs over, and the origins of its parts.
  struct Tensor {
    // The tensors that it names are places in `tensors`. Its expressions mean nothing: `roots` has them.
    ir::TensorNode node;
    std::vector<size_t> roots{};
    size_t first = 0;
    // Of its own definition.
    Digest form{};
  };

  explicit Trace(const ir::Graph& graph);

  // The layer that a tensor belongs to, for messages.
  std::string LayerOf(size_t tensor) const;
  // The first layer that has another form in `other`, if any has.
  std::optional<std::string> FirstDifference(const Trace& other) const;

  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<int64_t> numbers;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string> layers;
  Digest form{};
};

// Whether a node has an Outcome.
bool ComparesInts(ir::Op op, ir::ValueType operands);
// The int that a float is exactly, if any.
std::optional<int32_t> WholeNumber(float number);

// The reduced or serial axes of a definition, after a scatter's parallel ones.
ir::Shape InnerExtentsOf(const ir::Definition& definition);

}  // namespace clfuse
