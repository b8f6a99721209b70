#pragma once

#include <vector>

#include "compiler/passes/stage.hpp"

// In a graph with sizes, the work that only feeds padding. Skipping it is never needed for a right result.
namespace clfuse {

// Sets Stage::lengths and Task::live_steps from the lengths of what each stage stores. After fusion, and
// before results take the place of other buffers.
void FindLivePoints(std::vector<Task>& tasks, const Buffers& buffers);

// For variables `first`, `first + 1`, ... over `extents`: from where on `term` is sure to be `identity`.
// Empty if that is nowhere.
ir::Index LiveTaps(const ir::Expr& term, const ir::Expr& identity, const ir::Shape& extents, size_t first,
                   const Buffers& buffers);

// The loads of `expr`, but for those of sizes, which stand for numbers.
std::vector<ir::Expr> DataLoadsOf(const ir::Expr& expr, const Buffers& buffers);

}  // namespace clfuse
