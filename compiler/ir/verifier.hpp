#pragma once

#include "compiler/ir/graph.hpp"

namespace clfuse::ir {

// Throws Error, naming the tensor, if the graph breaks a rule of graph.hpp that its builders cannot see.
void Verify(const Graph& graph);

}  // namespace clfuse::ir
