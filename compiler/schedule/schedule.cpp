#include "compiler/schedule/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/arithmetic.hpp"

namespace clfuse {

int64_t TileSchedule::LocalBytes(int64_t terms, int64_t value_bytes) const {
  const int64_t partial_sums = split == 1 ? 0 : int64_t{GroupRows()} * (split + 1) * items * width;
  const int64_t chunk_steps = int64_t{split} * unroll;
  int64_t operands = 0;
  if (kind == Kind::kStaged)
    operands = 2 * (GroupRows() * (chunk_steps + 1) + GroupColumns() * chunk_steps) * depth;
  if (kind == Kind::kChained) operands = GroupRows() * (RoundUp(terms, int64_t{4} * split) + 4);
  return std::max(partial_sums, operands) * value_bytes;
}

int GroupSizeOf(const Schedule& schedule) {
  if (const auto* map = std::get_if<MapSchedule>(&schedule)) return map->group_size;
  if (const auto* rows = std::get_if<RowSchedule>(&schedule)) return rows->group_size;
  return std::get<TileSchedule>(schedule).GroupSize();
}

std::string Describe(const Schedule& schedule) {
  if (const auto* map = std::get_if<MapSchedule>(&schedule)) {
    return fmt::format("map width={} tile={} repeats={} group={}", map->width, map->tile, map->repeats,
                       map->group_size);
  }
  if (const auto* rows = std::get_if<RowSchedule>(&schedule)) {
    return fmt::format("rows width={} rows={} group={}", rows->max_width, rows->rows_per_group,
                       rows->group_size);
  }
  static constexpr std::array kKinds{"registers", "staged", "matrix", "dots", "chained"};
  const auto& tile = std::get<TileSchedule>(schedule);
  return fmt::format("{} width={} depth={} rows={} vectors={} items={} bands={} split={} unroll={}",
                     kKinds.at(static_cast<size_t>(tile.kind)), tile.width, tile.depth, tile.rows,
                     tile.vectors, tile.items, tile.bands, tile.split, tile.unroll);
}

}  // namespace clfuse
