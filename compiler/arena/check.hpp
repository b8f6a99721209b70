#pragma once

#include <cstddef>
#include <span>

#include "compiler/arena/planner.hpp"

namespace clfuse::arena {

// Throws Error unless every buffer is aligned, lies inside its block and shares no byte with another that is
// live at the same step, and no block is too large. It shares no code with the planner.
void CheckPlacement(std::span<const Lifetime> buffers, const Placement& placement, size_t alignment,
                    size_t max_block_bytes);

}  // namespace clfuse::arena
