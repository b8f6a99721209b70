#pragma once

#include <vector>

#include "compiler/schedule/tile_cost.hpp"

namespace clfuse {

// The tiles with wgmma for a product of halves, the most promising first.
std::vector<TileSchedule> WarpgroupTiles(const TileProblem& problem, const ScheduleContext& context);

}  // namespace clfuse
