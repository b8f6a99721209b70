#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/map.cl.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {

KernelPart GenerateMap(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer) {
  const size_t tiled_axis = stage.shape.size() - 2;
  ir::Shape tiles = stage.shape;
  if (schedule.tile > 1) tiles[tiled_axis] = CeilDiv(tiles[tiled_axis], schedule.tile);
  const int64_t units = ir::ElementCount(tiles) / schedule.width;

  writer.ForgetVariables();
  const ir::Index corner =
      Unflatten(writer.Declare("unit", units) * schedule.width + Lane(schedule.width), tiles);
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

  Blanks blanks;
  blanks.Set("REPEATS", schedule.repeats).Set("GROUP_SIZE", schedule.group_size).Set("UNITS", units);
  blanks.Set("compute_and_store", emitter.Text());
  return {blanks.Fill(kernels::kMap), CeilDiv(units, int64_t{schedule.repeats} * schedule.group_size)};
}

}  // namespace clfuse
