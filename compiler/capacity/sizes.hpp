#pragma once

#include <span>
#include <vector>

#include "compiler/ir/expr.hpp"

namespace clfuse {

// The elements of a graph's input of sizes, for one run. See ir::Graph::SizesInput.
using Sizes = std::vector<int32_t>;

// The value of an int that reads nothing but that input.
int64_t EvaluateSize(const ir::Expr& expr, std::span<const int32_t> sizes);

}  // namespace clfuse
