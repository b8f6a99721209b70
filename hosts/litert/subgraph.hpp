#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hosts/litert/abi.hpp"
#include "ops/type.hpp"

namespace clfuse::litert {

// What does not change about a tensor of the host.
struct TensorInfo {
  bool IsConstant() const { return data != nullptr; }

  // Why we cannot read or write its elements, as in "has a type ...". Empty if we can.
  std::string fault;
  ops::Element element = ops::Element::kF32;
  // Its element is then an int64 with the bits of both parts.
  bool is_complex = false;
  // As the file has it. Only that of a constant can be trusted.
  ir::Shape shape;
  // -1 for the extents that the application is expected to change. It may be empty.
  ir::Shape signature;
  // Dense elements. They are the host's own, unless it has them sparse.
  std::shared_ptr<const void> data;
  // The state of a recurrent operator, which writes it although it is an input.
  bool is_variable = false;

  // One of each, or one for each position along the axis.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  size_t quantized_axis = 0;
  std::optional<abi::BlockwiseQuantization> blocks;
};

struct Operator {
  // The host's number for the node.
  int index = 0;
  std::string name;
  bool is_custom = false;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<int> intermediates;
  // These are the host's, which keeps a replaced node for as long as its subgraph.
  const void* builtin_options = nullptr;
  std::span<const uint8_t> custom_options;
  // The operators that a composite stands for, if they can be inlined.
  std::vector<Operator> body;
  // The operator with which a scatter or a window combines two elements. Empty if it takes the second.
  std::string combiner;
};

// A subgraph as the host offered it. Lowering reads only this, since the host answers few questions later on.
struct Subgraph {
  // By the host's numbers. Those of inlined composites follow.
  std::vector<TensorInfo> tensors;
  // In the order in which they run.
  std::vector<Operator> operators;
  // Those that an operator computes.
  std::vector<int> outputs;
};

Subgraph ReadSubgraph(abi::Context& context);

// Whether it is only there to name a combiner. The host never runs it, but fails if its node is replaced.
bool NamesCombiner(const Subgraph& subgraph);

}  // namespace clfuse::litert
