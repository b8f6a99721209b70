#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compiler/arena/planner.hpp"

namespace clfuse::arena {

// Returns the addresses of the lowest packing that it finds: first by several greedy rules, then by a seeded
// search whose effort grows with the distance from `lower_bound`. The arguments are as for Skyline.
std::vector<size_t> SearchAddresses(std::span<const Lifetime> buffers, size_t block_bytes,
                                    size_t lower_bound);

}  // namespace clfuse::arena
