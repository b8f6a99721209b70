#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/tile.cl.hpp"
#include "compiler/kernels/tile_lanes.cl.hpp"
#include "compiler/kernels/tile_registers.cl.hpp"
#include "compiler/kernels/tile_staged.cl.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

class TileGenerator {
 public:
  TileGenerator(const Stage& stage, const TileSchedule& tile, Packer& packer, KernelWriter& writer)
      : stage_(stage),
        product_(std::get<ir::Contraction>(stage.core)),
        view_(stage),
        tile_(tile),
        packer_(packer),
        writer_(writer),
        panels_(CeilDiv(view_.Columns(), tile.GroupColumns())),
        row_tiles_(CeilDiv(view_.Rows(), tile.GroupRows())) {
    writer.ForgetVariables();
    batch_ = writer.Declare("batch", view_.Batches());
    panel_ = writer.Declare("panel", panels_);
    row_ = writer.Declare("row", view_.Rows());
  }

  KernelPart Generate() {
    const ir::ValueType type = product_.lhs->type;
    blanks_.Set("SCALAR", TypeName(type, 1)).Set("VECTOR", TypeName(type, tile_.width));
    blanks_.Set("TERMS", TypeName(type, tile_.depth)).Set("WIDTH", tile_.width).Set("DEPTH", tile_.depth);
    blanks_.Set("ROWS", tile_.rows).Set("VECTORS", tile_.vectors).Set("ITEMS", tile_.items);
    blanks_.Set("BANDS", tile_.bands).Set("SPLIT", tile_.split).Set("UNROLL", tile_.unroll);
    blanks_.Set("GROUP_ROWS", tile_.GroupRows()).Set("GROUP_SIZE", tile_.GroupSize());
    blanks_.Set("ALL_ROWS", view_.Rows()).Set("ALL_COLUMNS", view_.Columns());
    blanks_.Set("ALL_VECTORS", CeilDiv(view_.Columns(), tile_.width));
    const char* const float_multiply_add = writer_.Device().has_fma ? "fma(a, b, c)" : "mad(a, b, c)";
    blanks_.Set("MULTIPLY_ADD", type == ir::ValueType::kFloat ? float_multiply_add : "(a * b + c)");

    // Neighbouring work-groups share a tile of the larger operand, so that it is fetched once.
    const bool panels_adjacent = view_.Rows() >= view_.Columns();
    blanks_.Set("PANELS", panels_).Set("PANEL_STRIDE", panels_adjacent ? 1 : row_tiles_);
    blanks_.Set("ROW_TILES", row_tiles_).Set("ROW_TILE_STRIDE", panels_adjacent ? panels_ : 1);

    blanks_.Set("sum_terms", tile_.kind == TileSchedule::Kind::kStaged ? SumStaged() : SumInRegisters());
    blanks_.Set("finish_vector", FinishVector());
    writer_.NeedScratch(tile_.LocalBytes(static_cast<int64_t>(SizeOf(StorageOf(type)))));
    return {blanks_.Fill(kernels::kTile), view_.Batches() * row_tiles_ * panels_};
  }

 private:
  // The left operand's vector of terms number `step`.
  Expr Lhs(const Expr& step) const {
    return Substitute(product_.lhs, view_.Bind(batch_, row_, 0, step * tile_.depth + Lane(tile_.depth)));
  }

  void SetReads(const Expr& step, const std::vector<Digit>& layout) {
    blanks_.Set("read_lhs", Emitter(writer_, tile_.depth).Define("lhs", Lhs(step)).Text());
    blanks_.Set("read_rhs",
                Emitter(writer_, tile_.width).Define("rhs", packer_.Rhs(stage_, batch_, layout)).Text());
  }

  // The steps of the inner loop: one run of the last reduced axis, if the slices share that evenly.
  int64_t InnerSteps() const {
    const int64_t round = int64_t{tile_.StepDepth()} * tile_.split;
    return (view_.InnerDepth() % round == 0 ? view_.InnerDepth() : view_.Depth()) / tile_.StepDepth();
  }

  std::string SumInRegisters() {
    const int64_t steps = InnerSteps();
    const int64_t outer_steps = view_.Depth() / tile_.depth / steps;
    const int64_t turns = CeilDiv(steps, tile_.split);
    const Expr item = writer_.Declare("item", tile_.items);
    const Expr slice = writer_.Declare("slice", tile_.split);
    const Expr outer = writer_.Declare("outer", outer_steps);
    const Expr turn = writer_.Declare("turn", turns);
    const Expr inner = writer_.Declare("inner", steps);
    const Expr d = writer_.Declare("d", tile_.depth);
    const Expr v = writer_.Declare("v", tile_.vectors);
    SetReads(outer * steps + inner, {{panel_, tile_.GroupColumns(), 0},
                                     {outer, 0, steps * tile_.depth},
                                     {turn, 0, int64_t{tile_.split} * tile_.depth},
                                     {d, 0, 1},
                                     {v, int64_t{tile_.items} * tile_.width, 0},
                                     {slice, 0, tile_.depth},
                                     {item, tile_.width, 0},
                                     {Lane(tile_.width), 1, 0}});
    blanks_.Set("OUTER_STEPS", outer_steps).Set("STEPS", steps).Set("TURNS", turns);
    return blanks_.Fill(kernels::kTileRegisters);
  }

  std::string SumStaged() {
    const int64_t steps = view_.Depth() / tile_.depth;
    const Expr across = writer_.Declare("across", int64_t{tile_.items} * tile_.vectors);
    const Expr term = writer_.Declare("term", view_.Depth());
    SetReads(writer_.Declare("inner", steps), {{panel_, tile_.GroupColumns(), 0},
                                               {term, 0, 1},
                                               {across, tile_.width, 0},
                                               {Lane(tile_.width), 1, 0}});
    blanks_.Set("STEPS", steps).Set("CHUNKS", CeilDiv(steps, int64_t{tile_.split} * tile_.unroll));
    return blanks_.Fill(kernels::kTileStaged);
  }

  std::string FinishVector() {
    if (view_.Columns() % tile_.width == 0) {
      const Expr column =
          writer_.Declare("column_vector", view_.Columns() / tile_.width) * tile_.width + Lane(tile_.width);
      return WriteStores(writer_, stage_, view_.Bind(batch_, row_, column, 0), tile_.width, "total");
    }
    const Expr column = writer_.Declare("column", view_.Columns());
    blanks_.Set("finish", WriteStores(writer_, stage_, view_.Bind(batch_, row_, column, 0), 1, "sum"));
    return blanks_.Fill(kernels::kTileLanes);
  }

  const Stage& stage_;
  const ir::Contraction& product_;
  MatrixView view_;
  TileSchedule tile_;
  Packer& packer_;
  KernelWriter& writer_;
  int64_t panels_;
  int64_t row_tiles_;
  Expr batch_;
  Expr panel_;
  Expr row_;
  Blanks blanks_;
};

}  // namespace

KernelPart GenerateTiles(const Stage& stage, const TileSchedule& schedule, Packer& packer,
                         KernelWriter& writer) {
  return TileGenerator(stage, schedule, packer, writer).Generate();
}

}  // namespace clfuse
