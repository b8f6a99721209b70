#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/live_range.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/map.cl.hpp"
#include "compiler/kernels/scatter.cl.hpp"
#include "compiler/schedule/row_layout.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// `needed` of the `units` are live.
KernelPart ForEachUnit(int64_t units, const ir::Expr& needed, const MapSchedule& schedule,
                       std::string statements, LiveText& live, KernelWriter& writer) {
  Blanks blanks;
  blanks.Set("REPEATS", schedule.repeats)
      .Set("GROUP_SIZE", schedule.group_size)
      .Set("UNITS", IntegerValue(needed) ? writer.Size(units) : live(needed));
  blanks.Set("compute_and_store", std::move(statements));
  const int64_t per_group = int64_t{schedule.repeats} * schedule.group_size;
  return live.Finish(blanks.Fill(kernels::kMap), CeilDiv(units, per_group), CeilDiv(needed, per_group));
}

}  // namespace

KernelPart GenerateMap(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer) {
  const size_t tiled_axis = stage.shape.size() - 2;
  ir::Shape tiles = stage.shape;
  if (schedule.tile > 1) tiles[tiled_axis] = CeilDiv(tiles[tiled_axis], schedule.tile);
  const int64_t units = ir::ElementCount(tiles) / schedule.width;
  ir::Index lengths = stage.lengths;
  if (schedule.tile > 1 && !lengths.empty())
    lengths[tiled_axis] = CeilDiv(lengths[tiled_axis], schedule.tile);
  const LiveRange range(tiles, lengths, schedule.width);
  LiveText live(writer);

  writer.ForgetVariables();
  const ir::Index corner = Unflatten(
      writer.Declare(live.Place(range, "unit"), units) * schedule.width + Lane(schedule.width), tiles);
  Emitter emitter(writer, schedule.width);
  for (int offset = 0; offset < schedule.tile; ++offset) {
    ir::Index at = corner;
    ir::Expr inside = ir::BoolLiteral(true);
    if (schedule.tile > 1) {
      at[tiled_axis] = corner[tiled_axis] * schedule.tile + offset;
      inside = at[tiled_axis] < stage.shape[tiled_axis];
    }
    ir::Rewriter binder(at);
    for (const Store& store : stage.stores) {
      emitter.Write({store.buffer, binder(store.index), binder(store.value)}, inside);
    }
  }
  return ForEachUnit(units, range.Count(), schedule, emitter.Text(), live, writer);
}

KernelPart GenerateScatter(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer) {
  const int64_t units = ir::ElementCount(stage.shape);
  const int64_t updates = ir::ElementCount(stage.Extents());
  writer.ForgetVariables();
  const ir::Expr unit = writer.Declare("unit", units);
  ir::Rewriter binder(BindUnit(stage, unit, 1, writer.Declare("update", updates), 1));
  const Store& store = stage.stores.front();
  Emitter emitter(writer, 1);
  emitter.Write({store.buffer, binder(store.index), binder(store.value)},
                binder(std::get<ir::Scatter>(stage.core).guard));
  LiveText live(writer);
  return ForEachUnit(units, units, schedule,
                     Blanks().Set("UPDATES", updates).Set("update", emitter.Text()).Fill(kernels::kScatter),
                     live, writer);
}

}  // namespace clfuse
