#pragma once

#include <vector>

#include "compiler/passes/stage.hpp"

namespace clfuse {

Buffers BuffersOf(const ir::Graph& graph, bool aligned_boundary);

// One stage for each computed tensor and each part of a concatenation, in the graph's order. Small sliding
// windows are unrolled into maps. With `fold_views`, a map that only moves data is folded into its readers.
std::vector<Stage> StagesOf(const ir::Graph& graph, const Buffers& buffers, bool fold_views);

// Drops the stores, and then the stages, that no output depends on.
void RemoveDeadStores(std::vector<Stage>& stages, const Buffers& buffers);

}  // namespace clfuse
