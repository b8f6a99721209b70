#pragma once

#include <vector>

#include "compiler/passes/stage.hpp"

namespace clfuse {

// Follows Graph::KeepInnermost, and what attention wants of its operands: moves that axis of a buffer to the
// end, and with it the matching axis of what is computed from it point by point. Inputs and outputs keep
// their order. Each stage then runs in the order of its result, and reads its small constants in that order
// too. For the stages of StagesOf, before fusion.
void ChooseLayouts(const ir::Graph& graph, std::vector<Stage>& stages, Buffers& buffers);

}  // namespace clfuse
