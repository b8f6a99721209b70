#pragma once

#include <string>

#include "compiler/ir/graph.hpp"

namespace clfuse::ir {

// For people: tensor 3 is `t3`, variable 0 is `i0`. Very deep expressions are cut short with "...".
std::string Print(const Expr& expr);
std::string Print(const Graph& graph, int tensor);
// One tensor a line.
std::string Print(const Graph& graph);

}  // namespace clfuse::ir
