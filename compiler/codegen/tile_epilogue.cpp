#include "compiler/codegen/tile_epilogue.hpp"

#include <fmt/core.h>

#include "compiler/codegen/emitter.hpp"
#include "compiler/kernels/tile.cl.hpp"
#include "compiler/schedule/matrix_view.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// The registers that a work-item needs to hold `loads` for all of its results.
int WordsToHold(const std::vector<Expr>& loads, const TileSchedule& tile, const Expr& row,
                const Buffers& buffers) {
  int words = 0;
  for (const Expr& load : loads) {
    const int bytes = tile.width_n * static_cast<int>(SizeOf(buffers[TensorOf(load)].type));
    const int rows = (load->variables & row->variables) != 0 ? CeilDiv(tile.rows, tile.split_k) : 1;
    words += CeilDiv(bytes, 4) * tile.vectors * rows;
  }
  return words;
}

// The loads go before the loop if their registers can be spared, and else after it, where the operands' are
// free. Returns whether the epilogue has none left.
bool ReadAhead(std::vector<Expr> loads, const TileSchedule& tile, const ResultPlace& place, Emitter& epilogue,
               KernelWriter& writer, Blanks& blanks) {
  const size_t left = std::erase_if(loads, [&](const Expr& load) { return !epilogue.CanFetchAhead(load); });
  const int words = WordsToHold(loads, tile, place.row, writer.AllBuffers());
  const DeviceRow& device = writer.Device().Row();
  if (loads.empty() || device.runs_groups_serially || words > device.words_in_flight) return false;

  Emitter ahead(writer, tile.width_n);
  for (const Expr& load : loads)
    ahead.FetchFor(epilogue, load, fmt::format("[{}][RESULTS]", tile.vectors), "[v][r]");
  blanks.Set("arrays_ahead", ahead.Arrays()).Set("loads_ahead", place.find_row + ahead.Text());
  // wgmma's operands take no registers.
  const int spare_words = device.words_in_flight / (tile.instruction == Instruction::kWgmma ? 2 : 8);
  blanks.Set(words <= spare_words ? "read_before_loop" : "read_after_loop",
             blanks.Fill(Section(kernels::kTile, "read_ahead")));
  return left == 0;
}

}  // namespace

void SetTileEpilogue(const Stage& stage, const TileSchedule& tile, const ResultPlace& place,
                     KernelWriter& writer, Blanks& blanks) {
  const MatrixView view(stage);
  blanks.Set("read_before_loop", "").Set("read_after_loop", "").Set("GUARDS_ONLY_STORES", 0);
  if (view.N() % tile.width_n != 0) {
    const ir::Index at = view.Bind(place.batch, place.row, writer.Declare("column", view.N()), 0);
    blanks.Set("scalar_epilogue", WriteStores(writer, stage, at, 1, "sum"));
    blanks.Set("epilogue", place.find_row + blanks.Fill(Section(kernels::kTile, "epilogue_by_lanes")));
    return;
  }
  const Expr vector = writer.Declare("column_vector", view.N() / tile.width_n);
  ir::Rewriter binder(view.Bind(place.batch, place.row, vector * tile.width_n + Lane(tile.width_n), 0));
  Emitter epilogue(writer, tile.width_n, "total");
  Expr guard = ir::BoolLiteral(true);
  if (ReadAhead(LoadsOf(binder(stage.StoredValues())), tile, place, epilogue, writer, blanks) &&
      tile.split_k == 1) {
    blanks.Set("GUARDS_ONLY_STORES", 1);
    guard = 0 < writer.Declare("inside", 2);
  }
  blanks.Set("epilogue", place.find_row + epilogue.Write(stage, binder, guard).Text());
}

}  // namespace clfuse
