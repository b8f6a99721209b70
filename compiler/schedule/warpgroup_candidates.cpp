#include "compiler/schedule/warpgroup_candidates.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

constexpr int kMostVectors = 16;
constexpr int64_t kLongestRing = 10;
// What one compute unit has for its work-groups, each of which takes 1 KiB besides.
constexpr int64_t kUnitLocalBytes = kWarpgroupLocalBytes + 1024;

int64_t ChunksOf(const TileProblem& problem, const TileSchedule& tile) {
  return CeilDiv(problem.k, int64_t{tile.StepK()} * tile.unroll);
}

// Beyond what any launch takes. The figures are fitted to an H200.
double EstimateNs(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context) {
  const auto groups =
      static_cast<int64_t>(std::ceil(static_cast<double>(problem.Groups(tile)) / context.Units()));
  const int64_t by_memory = kUnitLocalBytes / (tile.LocalBytes(problem.k, problem.sum_bytes) + 1024);
  const int64_t by_registers = 65536 / (tile.GroupSize() * (tile.vectors * 10 + 48));
  const int64_t resident = std::max<int64_t>(std::min({groups, by_memory, by_registers}), 1);
  const auto waves = static_cast<double>(CeilDiv(groups, resident));
  // Work-groups that share a compute unit fill some of each other's waits.
  const double turns = waves * (1 + 0.8 * static_cast<double>(resident - 1));

  const double results = tile.TileM() * tile.TileN();
  const auto rows = static_cast<double>(std::min<int64_t>(tile.TileM(), problem.m));
  const double panel_ns = 1.1 * rows + 0.6 * tile.TileN() + 0.009 * results;
  const double chunk_wait_ns = 45 + 125.0 / (tile.ring - (tile.ring > 3 ? 2 : 1));
  const auto chunks = static_cast<double>(ChunksOf(problem, tile));
  return waves * (380 + chunks * chunk_wait_ns) + turns * (chunks * tile.unroll * panel_ns + 0.08 * results);
}

}  // namespace

std::vector<TileSchedule> WarpgroupTiles(const TileProblem& problem, const ScheduleContext& context) {
  std::vector<TileSchedule> tiles;
  const std::vector<int> sizes = context.GroupSizes();
  const auto add = [&](TileSchedule tile) {
    if (std::ranges::count(sizes, tile.GroupSize()) == 0) return;
    for (const int64_t resident : {1, 2, 3}) {
      const int64_t fitting = (kUnitLocalBytes / resident - 1024) / tile.ChunkBytes(problem.sum_bytes);
      tile.ring = static_cast<int>(std::min({fitting, kLongestRing, ChunksOf(problem, tile) + 2}));
      const bool is_wanted =
          static_cast<double>(problem.Groups(tile)) > static_cast<double>(resident - 1) * context.Units();
      if (tile.ring >= 3 && is_wanted && std::ranges::count(tiles, tile) == 0) tiles.push_back(tile);
    }
  };
  TileSchedule tile = kWarpgroupTile;
  for (tile.vectors = 1; tile.vectors <= kMostVectors && tile.TileN() < problem.n + 16; ++tile.vectors) {
    for (tile.items_m = 32; tile.items_m <= 64 && tile.TileM() - 64 < problem.m; tile.items_m *= 2) {
      for (tile.unroll = 1; tile.unroll <= 2 && (tile.unroll - 1) * tile.StepK() < problem.k; ++tile.unroll)
        add(tile);
    }
  }
  std::ranges::stable_sort(tiles, {},
                           [&](const TileSchedule& one) { return EstimateNs(problem, one, context); });
  return tiles;
}

}  // namespace clfuse
