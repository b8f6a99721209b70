#pragma once

#include <functional>
#include <vector>

#include "compiler/passes/stage.hpp"

namespace clfuse {

// Finds attention by its arithmetic, whichever operators spelled it: a contraction, maps that scale, bias or
// mask it, a softmax, and a contraction over the softmax's axis. Where nothing else reads the scores and
// `fits` holds, the last stage computes it all, and RemoveDeadStores drops the others. For the stages of
// StagesOf.
void RecognizeAttention(std::vector<Stage>& stages, const Buffers& buffers,
                        const std::function<bool(const Stage&)>& fits);

}  // namespace clfuse
