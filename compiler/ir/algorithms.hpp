#pragma once

#include "compiler/ir/graph.hpp"

// Parallel algorithms along the last axis of a tensor, made of the graph's own nodes.
namespace clfuse::ir {

// Each element plus all before it, in the storage of its value type. The work is linear in the length.
Tensor PrefixSum(Graph& graph, const Tensor& values);

// The positions of the `k` largest keys as kS32, the largest first. Of equal keys the earlier comes first,
// and NaN counts as largest. `k` may be the whole axis, which sorts it.
Tensor TopPositions(Graph& graph, const Tensor& keys, int64_t k);

}  // namespace clfuse::ir
