#pragma once

#include "compiler/ir/graph.hpp"

namespace clfuse {

// The graph of Precision::kHalf, with the same inputs and outputs.
//
// Products take halves, and what they and sliding windows read is stored as halves: the weights, and nearly
// all large tensors. Sums, recurrences and whatever else is never such an operand stay float32. So a mask of
// -1e38 or a sum of squares does not overflow, as it would in a model that was converted throughout.
ir::Graph WithHalfPrecision(ir::Graph graph);

}  // namespace clfuse
