#include <array>

#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/tile.cl.hpp"
#include "compiler/kernels/tile_chained.cl.hpp"
#include "compiler/kernels/tile_dots.cl.hpp"
#include "compiler/kernels/tile_lanes.cl.hpp"
#include "compiler/kernels/tile_matrix.cl.hpp"
#include "compiler/kernels/tile_registers.cl.hpp"
#include "compiler/kernels/tile_staged.cl.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/schedule/narrow_operands.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// In the order of DotProduct.
constexpr std::array kAddDot{
    "",
    "sum += as_char4(a).x * as_char4(b).x + as_char4(a).y * as_char4(b).y + as_char4(a).z * as_char4(b).z + "
    "as_char4(a).w * as_char4(b).w",
    "sum += dot(as_char4(a), as_char4(b))", "sum += arm_dot(as_char4(a), as_char4(b))",
    R"(asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b)))"};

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

    blanks_.Set("sum_terms", SumTerms());
    blanks_.Set("finish_vector", FinishVector());
    writer_.NeedScratch(tile_.LocalBytes(view_.Depth(), static_cast<int64_t>(SizeOf(SumType()))));
    return {blanks_.Fill(kernels::kTile), view_.Batches() * row_tiles_ * panels_};
  }

 private:
  // The loops of the skeletons that read straight from global memory.
  struct Loops {
    // The number of the work-item's vector of terms.
    Expr step;
    // The digits that count the terms.
    Digit outer;
    Digit turn;
    Digit slice;
  };

  std::string SumTerms() {
    switch (tile_.kind) {
      case TileSchedule::Kind::kStaged:
        return SumStaged();
      case TileSchedule::Kind::kMatrix:
        return SumByMatrixInstructions();
      case TileSchedule::Kind::kDots:
        return SumByDots();
      case TileSchedule::Kind::kChained:
        return SumChained();
      default:
        return SumInRegisters();
    }
  }

  Expr Lhs(const Expr& operand, const Expr& step) const {
    return Substitute(operand, view_.Bind(batch_, row_, 0, step * tile_.depth + Lane(tile_.depth)));
  }

  Expr Rhs(const Expr& operand, std::vector<Digit> layout) {
    layout.insert(layout.begin(), {panel_, tile_.GroupColumns(), 0});
    return packer_.Rhs(operand, view_, batch_, layout);
  }

  ir::DataType SumType() const { return StorageOf(product_.lhs->type); }

  void SetReads(const Expr& lhs, const Expr& rhs, int rhs_width, ir::DataType type) {
    blanks_.Set("read_lhs", Emitter(writer_, tile_.depth).DefineStored("lhs", lhs, type).Text());
    blanks_.Set("read_rhs", Emitter(writer_, rhs_width).DefineStored("rhs", rhs, type).Text());
  }

  // The inner loop is one run of the last reduced axis, if the slices share that evenly.
  Loops DeclareLoops() {
    const int64_t turn_terms = int64_t{tile_.StepDepth()} * tile_.split;
    const int64_t inner_terms = view_.InnerDepth() % turn_terms == 0 ? view_.InnerDepth() : view_.Depth();
    const int64_t steps = inner_terms / tile_.depth;
    const int64_t outer_steps = view_.Depth() / inner_terms;
    const int64_t turns = CeilDiv(inner_terms, turn_terms);
    blanks_.Set("OUTER_STEPS", outer_steps).Set("STEPS", steps).Set("TURNS", turns);

    const Expr slice = writer_.Declare("slice", tile_.split);
    const Expr outer = writer_.Declare("outer", outer_steps);
    const Expr turn = writer_.Declare("turn", turns);
    return {outer * steps + writer_.Declare("inner", steps),
            {outer, 0, inner_terms},
            {turn, 0, turn_terms},
            {slice, 0, tile_.StepDepth()}};
  }

  Digit DeclareItem() { return {writer_.Declare("item", tile_.items), tile_.width, 0}; }
  Digit DeclareVector() {
    return {writer_.Declare("v", tile_.vectors), int64_t{tile_.items} * tile_.width, 0};
  }

  std::string SumInRegisters() {
    const Digit item = DeclareItem();
    const Loops loops = DeclareLoops();
    const Expr rhs = Rhs(product_.rhs, {loops.outer,
                                        loops.turn,
                                        {writer_.Declare("d", tile_.depth), 0, 1},
                                        DeclareVector(),
                                        loops.slice,
                                        item,
                                        {Lane(tile_.width), 1, 0}});
    SetReads(Lhs(product_.lhs, loops.step), rhs, tile_.width, SumType());
    return blanks_.Fill(kernels::kTileRegisters);
  }

  std::string SumStaged() {
    const int64_t steps = view_.Depth() / tile_.depth;
    const Expr across = writer_.Declare("across", int64_t{tile_.items} * tile_.vectors);
    const Expr rhs = Rhs(product_.rhs, {{writer_.Declare("term", view_.Depth()), 0, 1},
                                        {across, tile_.width, 0},
                                        {Lane(tile_.width), 1, 0}});
    const Expr lhs = Lhs(product_.lhs, writer_.Declare("inner", steps));
    SetReads(lhs, rhs, tile_.width, SumType());
    blanks_.Set("STEPS", steps).Set("CHUNKS", CeilDiv(steps, int64_t{tile_.split} * tile_.unroll));
    return blanks_.Fill(kernels::kTileStaged);
  }

  std::string SumChained() {
    const int64_t steps = view_.Depth() / tile_.depth;
    const int64_t turn_terms = int64_t{4} * tile_.split;
    const int64_t turns = CeilDiv(view_.Depth(), turn_terms);
    const Expr lhs = Lhs(product_.lhs, writer_.Declare("inner", steps));
    const Digit item = DeclareItem();
    const Digit slice{writer_.Declare("slice", tile_.split), 0, 4};
    const Expr rhs = Rhs(product_.rhs, {{writer_.Declare("turn", turns), 0, turn_terms},
                                        {writer_.Declare("d", 4), 0, 1},
                                        DeclareVector(),
                                        slice,
                                        item,
                                        {Lane(tile_.width), 1, 0}});
    SetReads(lhs, rhs, tile_.width, SumType());
    blanks_.Set("STEPS", steps).Set("TURNS", turns).Set("FOUR_TERMS", TypeName(lhs->type, 4));
    // A window has enough loads in flight by itself.
    blanks_.Set("FILL_UNROLL", WorkOf({lhs}) > kWindowWork ? 1 : 4);
    return blanks_.Fill(kernels::kTileChained);
  }

  std::string SumByMatrixInstructions() {
    const Digit warp_column{writer_.Declare("warp_column", tile_.items / 4), 16, 0};
    const Expr eighth = writer_.Declare("eighth", 8);
    const Digit quarter{writer_.Declare("quarter", 4), 0, tile_.depth};
    const Loops loops = DeclareLoops();
    const Expr rhs = Rhs(product_.rhs, {loops.outer,
                                        loops.turn,
                                        DeclareVector(),
                                        {writer_.Declare("pair", 2), 2, 0},
                                        loops.slice,
                                        warp_column,
                                        {FloorDiv(eighth, 2), 4, 0},
                                        {FloorMod(eighth, 2), 1, 0},
                                        quarter,
                                        {Lane(tile_.depth), 0, 1}});
    // A read is sixteen bytes.
    const bool halves = tile_.depth == 8;
    const ir::DataType type = halves ? ir::DataType::kF16 : ir::DataType::kF32;
    blanks_.Set("INSTRUCTION", halves ? "m16n8k16.row.col.f32.f16.f16" : "m16n8k8.row.col.f32.tf32.tf32");

    SetReads(Lhs(product_.lhs, loops.step), rhs, tile_.depth, type);
    return blanks_.Fill(kernels::kTileMatrix);
  }

  std::string SumByDots() {
    const ByteOperand left = ByteOperand::Of(product_.lhs).value();
    const ByteOperand right = ByteOperand::Of(product_.rhs).value();
    const Digit item = DeclareItem();
    const Loops loops = DeclareLoops();
    const Expr rhs = Rhs(right.byte, {loops.outer,
                                      loops.turn,
                                      {writer_.Declare("d", tile_.depth / 4), 0, 4},
                                      DeclareVector(),
                                      loops.slice,
                                      item,
                                      {FloorDiv(Lane(16), 4), 1, 0},
                                      {FloorMod(Lane(16), 4), 0, 1}});
    blanks_.Set(
        "read_lhs",
        Emitter(writer_, tile_.depth).DefineStored("lhs", Lhs(left.byte, loops.step), left.type).Text());
    blanks_.Set("read_rhs", Emitter(writer_, 16).DefineStored("rhs", rhs, right.type).Text());

    // Flipping its top bit takes 128 from an unsigned byte.
    const auto signs = [](const ByteOperand& operand) {
      return operand.type == ir::DataType::kU8 ? "0x80808080u" : "0u";
    };
    const auto zero = [](const ByteOperand& operand) {
      return operand.zero_point - (operand.type == ir::DataType::kU8 ? 128 : 0);
    };
    blanks_.Set("LHS_SIGNS", signs(left)).Set("RHS_SIGNS", signs(right)).Set("WORDS", tile_.depth / 4);
    blanks_.Set("RHS_HAS_ZERO_POINT", IntegerValue(zero(right)) == 0 ? 0 : 1);
    blanks_.Set("read_zero_points",
                Emitter(writer_, 1).Define("lhs_zero", zero(left)).Define("rhs_zero", zero(right)).Text());
    blanks_.Set("ADD_DOT", kAddDot.at(static_cast<size_t>(writer_.Device().dot_product)));
    return blanks_.Fill(kernels::kTileDots);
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
