#include "compiler/schedule/candidates.hpp"

#include <algorithm>
#include <bit>

#include "compiler/passes/cost.hpp"
#include "compiler/schedule/access.hpp"
#include "compiler/schedule/attention_candidates.hpp"
#include "compiler/schedule/row_layout.hpp"
#include "compiler/schedule/tile_candidates.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// A CPU's work-group is one work-item with this much to do, which hides the cost of starting it.
constexpr double kCpuGroupWork = 100000;

int64_t PowerOfTwoAtLeast(double value) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max(value, 1.0))));
}

int MapWidth(const Stage& stage, const ScheduleContext& context) {
  const int along_axis = WidestVector(InnerExtent(stage.shape), context.MaxWidth());
  const int across_axes = WidestVector(ir::ElementCount(stage.shape), context.MaxWidth());
  return across_axes > along_axis && VectorizesAs(stage, across_axes, 1, context.buffers) ? across_axes
                                                                                          : along_axis;
}

std::vector<int> MapTiles(const Stage& stage, int width, const ScheduleContext& context) {
  constexpr size_t kWindowLoads = 6;
  const size_t rank = stage.shape.size();
  if (rank < 2 || stage.shape[rank - 1] % width != 0 || stage.shape[rank - 2] < 4 ||
      stage.Loads().size() < kWindowLoads) {
    return {1};
  }
  const int64_t vectors_per_unit = ir::ElementCount(stage.shape) / width / context.device.compute_units;
  return vectors_per_unit >= context.device.Row().vectors_to_tile_maps ? std::vector{2, 1, 4}
                                                                       : std::vector{1, 2};
}

std::vector<Schedule> MapSchedules(const Stage& stage, const ScheduleContext& context) {
  const int width = MapWidth(stage, context);
  std::vector<Schedule> schedules;
  for (const int group_size : context.GroupSizes()) {
    for (const int tile : MapTiles(stage, width, context)) {
      const double tile_work =
          WorkOf(stage) / static_cast<double>(ir::ElementCount(stage.shape)) * width * tile;
      const auto repeats =
          static_cast<int>(context.IsSerial() ? PowerOfTwoAtLeast(kCpuGroupWork / tile_work) : 1);
      schedules.emplace_back(MapSchedule{width, tile, repeats, group_size});
    }
  }
  return schedules;
}

Schedule ScatterSchedule(const Stage& stage, const ScheduleContext& context) {
  const double point_work = WorkOf(stage) / static_cast<double>(ir::ElementCount(stage.shape));
  return MapSchedule{
      .repeats = static_cast<int>(context.IsSerial() ? PowerOfTwoAtLeast(kCpuGroupWork / point_work) : 1),
      .group_size = context.GroupSizes().front()};
}

// In a chain of reductions over long rows, a work-item takes two vectors of a row, or four where there are
// rows to fill the device. A member of a megakernel may have only one work-group on each compute unit at a
// time.
int64_t RowsOfNorm(const Task& task, int group_size, const ScheduleContext& context) {
  int64_t taps = 1;
  for (const Stage& stage : task.stages) taps = std::max(taps, ir::ElementCount(stage.Extents()));
  if (task.stages.size() == 1 || context.IsSerial() || task.rows < 32 || taps < 256) return 1;
  const int64_t rows_per_unit = CeilDiv(task.rows, context.device.compute_units);
  const int64_t rows =
      group_size / PowerOfTwoAtLeast(static_cast<double>(taps) / (rows_per_unit > 4 ? 16 : 8));
  return context.group_size != 0 && rows_per_unit <= 4 ? std::max(rows, rows_per_unit) : rows;
}

// Enough rows to keep a work-group busy, and few enough to spread the task over the device.
int64_t RowsPerGroup(const Task& task, double row_work, int group_size, const ScheduleContext& context) {
  constexpr double kItemWork = 128;
  const int64_t to_be_busy =
      PowerOfTwoAtLeast((context.IsSerial() ? kCpuGroupWork : kItemWork * group_size) / row_work);
  const int64_t to_spread = PowerOfTwoAtLeast(static_cast<double>(task.rows) / context.device.compute_units);
  const Stage& first = task.stages.front();
  const int width = WidestVector(ir::ElementCount(first.shape), context.MaxWidth());
  const bool rows_are_lanes =
      task.rows == ir::ElementCount(first.shape) && VectorizesAs(first, width, 1, context.buffers);
  return std::min(std::max<int64_t>({std::min(to_be_busy, to_spread), rows_are_lanes ? 2 * width : 1,
                                     RowsOfNorm(task, group_size, context)}),
                  task.rows);
}

std::vector<Schedule> RowSchedules(const Task& task, const ScheduleContext& context) {
  double row_work = 0;
  for (const Stage& stage : task.stages)
    row_work = std::max(row_work, WorkOf(stage) / static_cast<double>(task.rows));

  // A few long rows have only their own work-items to hide the time of their loads.
  std::vector<int> group_sizes = context.GroupSizes();
  if (context.group_size == 0 && !context.IsSerial() && task.rows <= context.device.compute_units) {
    const auto limit = std::bit_floor(static_cast<unsigned>(std::min(context.device.max_group_size, 1024)));
    const auto large = static_cast<int>(std::min<int64_t>(PowerOfTwoAtLeast(row_work / 64), limit));
    if (large > std::ranges::max(group_sizes)) group_sizes.insert(group_sizes.begin(), large);
  }

  std::vector<Schedule> schedules;
  for (const int group_size : group_sizes) {
    const auto fitting =
        context.device.local_memory_bytes / (sizeof(int64_t) * static_cast<size_t>(group_size));
    const int width =
        std::min(context.MaxWidth(), static_cast<int>(std::bit_floor(std::max<size_t>(fitting, 1))));
    const int64_t usual = RowsPerGroup(task, row_work, group_size, context);
    for (const int64_t rows : {usual, usual * 2, usual / 2, usual * 4}) {
      if (rows >= 1 && rows <= task.rows)
        schedules.emplace_back(RowSchedule{width, static_cast<int>(rows), group_size});
    }
  }
  return schedules;
}

}  // namespace

int ScheduleContext::MaxWidth() const {
  return IsSerial() ? std::clamp(WidestVector(device.float_vector_width, 16), 4, 16) : 4;
}

std::vector<int> ScheduleContext::GroupSizes() const {
  if (group_size != 0) return {group_size};
  if (IsSerial()) return {1};
  // Every work-item can pass one value of any type through local memory.
  const size_t limit =
      std::min(static_cast<size_t>(device.max_group_size), device.local_memory_bytes / sizeof(int64_t));
  std::vector<int> sizes(device.Row().group_sizes.begin(), device.Row().group_sizes.end());
  std::erase_if(sizes, [&](int size) { return static_cast<size_t>(size) > limit; });
  if (sizes.empty()) sizes.push_back(static_cast<int>(std::bit_floor(std::max<size_t>(limit, 1))));
  return sizes;
}

std::vector<Schedule> RankSchedules(const Task& task, const ScheduleContext& context) {
  const Stage& first = task.stages.front();
  if (task.sizes_are_arguments)
    return {
        MapSchedule{.repeats = context.IsSerial() ? 4096 : 1, .group_size = context.GroupSizes().front()}};
  if (std::holds_alternative<Attention>(first.core)) return AttentionSchedules(first, context);
  if (first.IsScatter()) return {ScatterSchedule(first, context)};
  if (task.stages.size() > 1 || first.scan >= 0 || std::holds_alternative<ir::Reduction>(first.core)) {
    return RowSchedules(task, context);
  }
  return first.IsMap() ? MapSchedules(first, context) : TileSchedules(task, context);
}

}  // namespace clfuse
