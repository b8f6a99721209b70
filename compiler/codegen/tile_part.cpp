#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/live_range.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/tile_epilogue.hpp"
#include "compiler/codegen/tile_instruction.hpp"
#include "compiler/kernels/path_computed.cl.hpp"
#include "compiler/kernels/path_direct.cl.hpp"
#include "compiler/kernels/path_staged.cl.hpp"
#include "compiler/kernels/path_warpgroup.cl.hpp"
#include "compiler/kernels/tile.cl.hpp"
#include "compiler/passes/cost.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// Joins tile.cl, a path and an instruction.
class TileGenerator {
 public:
  TileGenerator(const Stage& stage, const TileSchedule& tile, Packer& packer, KernelWriter& writer)
      : stage_(stage),
        view_(stage),
        tile_(tile),
        packer_(packer),
        writer_(writer),
        tiles_n_(CeilDiv(view_.N(), tile.TileN())),
        tiles_m_(CeilDiv(view_.M(), tile.TileM())),
        instruction_(TileInstruction::Of(std::get<ir::Contraction>(stage.core), tile, writer, blanks_)) {
    writer.SetAttribute(writer.Device().Row().tile_attribute);
    writer.ForgetVariables();
    batch_ = writer.Declare(live_.Place(Live(MatrixView::kBatch), "batch"), view_.Batches());
    tile_n_ = writer.Declare("tile_n", tiles_n_);
    row_ = writer.Declare(live_.Place(Live(MatrixView::kM), "row"), view_.M());
  }

  KernelPart Generate(const std::string& prologue) {
    blanks_.Set("prologue", prologue).Set("HAS_PROLOGUE", prologue.empty() ? 0 : 1);
    const ir::ValueType type = std::get<ir::Contraction>(stage_.core).lhs->type;
    blanks_.Set("SCALAR", TypeName(type, 1)).Set("VECTOR", TypeName(type, tile_.width_n));
    blanks_.Set("TERMS", TypeName(type, tile_.width_k));
    SetSizes();

    const std::string_view path = FollowPath();
    for (const char* section : {"begin", "multiply", "end"})
      blanks_.SetSection(instruction_.skeleton, section);
    SetTileEpilogue(stage_, tile_, PlaceOfResult(), writer_, blanks_);
    blanks_.SetSection(path, "loop_over_k");
    writer_.NeedScratch(tile_.LocalBytes(view_.K(), static_cast<int64_t>(SizeOf(StorageOf(type)))));
    return live_.Finish(blanks_.Fill(Section(kernels::kTile, "tile")), view_.Batches() * tiles_m_ * tiles_n_,
                        Live(MatrixView::kBatch).Count() * LiveTilesM() * LiveTilesN());
  }

 private:
  // The skeleton counts only the live batches and rows.
  LiveRange Live(MatrixView::Role role) const { return LiveRangeOf(stage_, view_.AxesOf(role)); }
  Expr LiveTilesM() const { return CeilDiv(Live(MatrixView::kM).Count(), tile_.TileM()); }
  Expr LiveTilesN() const { return CeilDiv(Live(MatrixView::kN).End(), tile_.TileN()); }

  void SetSizes() {
    blanks_.Set("M", live_(Live(MatrixView::kM).Count()))
        .Set("N", view_.N())
        .Set("K", view_.K())
        .Set("N_VECTORS", CeilDiv(view_.N(), tile_.width_n));
    blanks_.Set("WIDTH_N", tile_.width_n).Set("WIDTH_K", tile_.width_k).Set("UNROLL", tile_.unroll);
    blanks_.Set("ROWS", tile_.rows).Set("VECTORS", tile_.vectors).Set("B_READS", tile_.BReads());
    blanks_.Set("ITEMS_N", tile_.items_n).Set("ITEMS_M", tile_.items_m).Set("SPLIT_K", tile_.split_k);
    blanks_.Set("TILE_M", tile_.TileM()).Set("GROUP_SIZE", tile_.GroupSize());
    blanks_.Set("ROTATES", writer_.Device().Row().compiler_optimizes ? 0 : 1);
    blanks_.Set("A_LANES", tile_.ALanes()).Set("SUBGROUP_M", tile_.SubgroupM());

    // Neighbouring work-items read neighbouring terms of global memory, or share terms in local memory.
    const bool k_inside_m = !tile_.IsStaged();
    blanks_.Set("ITEM_M_STRIDE", tile_.BLanes() * (k_inside_m ? tile_.split_k : 1));
    blanks_.Set("ITEM_K_STRIDE", k_inside_m ? tile_.BLanes() : tile_.items_n * tile_.items_m);
    blanks_.Set("TILES_N", live_(LiveTilesN())).Set("TILES_M", live_(LiveTilesM())).Set("STRIP_M", StripM());
  }

  // Neighbouring work-groups share a tile of the larger operand, so that it is fetched once. If even the
  // smaller is too large for a cache, they cover a block of the result.
  int64_t StripM() const {
    constexpr int64_t kCachedElements = 1 << 19;
    if (std::min(view_.M(), view_.N()) * view_.K() <= kCachedElements)
      return view_.M() >= view_.N() ? 1 : tiles_m_;
    return std::clamp<int64_t>(std::max<int64_t>(kCachedElements / (view_.K() * tile_.TileM()), 8), 1,
                               tiles_m_);
  }

  // Returns the path's skeleton, with its blanks set but for the instruction's.
  std::string_view FollowPath() {
    if (tile_.instruction == Instruction::kWgmma) return InPanels();
    const std::string_view path = tile_.path == OperandPath::kDirect ? Direct()
                                  : tile_.IsStaged()                 ? Staged()
                                                                     : Computed();
    blanks_.SetSection(path, "load_a").SetSection(path, "load_b");
    return path;
  }

  bool Hoists() const {
    return tile_.path == OperandPath::kDirect && !writer_.Device().Row().compiler_optimizes;
  }

  // Sets `read_a` or `read_b`.
  void SetRead(Emitter& emitter, bool is_left, const Expr& value) {
    const std::string_view name = is_left ? "lhs" : "rhs";
    const ir::DataType type = (is_left ? instruction_.lhs : instruction_.rhs).type;
    const bool is_copied = tile_.path == OperandPath::kPipelined && emitter.DefineSource(name, value, type);
    std::string encode;
    if (!is_copied) {
      emitter.DefineStored(name, value, type);
      encode = blanks_.Fill(Section(instruction_.skeleton, is_left ? "encode_a" : "encode_b"));
    }
    blanks_.Set(is_left ? "read_a" : "read_b", emitter.Text() + encode);
    blanks_.Set(is_left ? "A_IS_COPIED" : "B_IS_COPIED", is_copied ? 1 : 0);
  }

  // `varying` has the variables of the innermost loop.
  void SetReadA(const Expr& k_vector, uint64_t varying = 0) {
    const Expr lhs = Substitute(instruction_.lhs.value,
                                view_.Bind(batch_, row_, 0, k_vector * tile_.width_k + Lane(tile_.width_k)));
    Emitter emitter(writer_, tile_.width_k);
    Emitter preamble(writer_, tile_.width_k);
    // A window has more addresses than there are registers for.
    if (Hoists() && WorkOf({instruction_.lhs.value}) <= kWindowWork)
      emitter.HoistInto(preamble, varying, tile_.rows);
    SetRead(emitter, true, lhs);
    blanks_.Set("hoisted_arrays", emitter.Arrays()).Set("hoisted_a", preamble.Text());
  }

  // Weights are packed in the order of these axes, so that neighbouring work-items read neighbouring bytes.
  void SetReadB(std::vector<PackedAxis> steps, const FragmentAxes& fragment, const Expr& item_k,
                uint64_t varying = 0) {
    steps.insert(steps.begin(), {tile_n_, tile_.TileN(), 0});
    steps.insert(steps.end(), fragment.reads.begin(), fragment.reads.end());
    steps.push_back({item_k, 0, tile_.StepK()});
    steps.insert(steps.end(), fragment.lanes.begin(), fragment.lanes.end());
    const Expr rhs = tile_.instruction == Instruction::kInner
                         ? RhsInPlace(instruction_.rhs.value, view_, batch_, steps)
                         : packer_.Rhs(instruction_.rhs.value, view_, batch_, steps);
    Emitter emitter(writer_, instruction_.b_width);
    Emitter preamble(writer_, instruction_.b_width);
    if (Hoists()) emitter.HoistInto(preamble, varying, 1);
    SetRead(emitter, false, rhs);
    blanks_.Set("hoisted_b", emitter.Arrays() + preamble.Text());
  }

  // For the paths on which each work-item reads its own right fragments, in `runs` runs of `run_k` terms.
  Expr SetOwnReadB(int64_t runs, int64_t run_k) {
    const int64_t step_k = int64_t{tile_.StepK()} * tile_.split_k;
    const int64_t steps = CeilDiv(run_k, step_k);
    blanks_.Set("OUTER_STEPS", runs).Set("STEPS", steps).Set("K_VECTORS", run_k / tile_.width_k);
    // Mesa unrolls a short loop against the pragma, and then spills.
    if (Hoists() && runs > 1) blanks_.Set("OUTER_STEPS", writer_.Argument(static_cast<uint32_t>(runs)));
    if (Hoists() && steps > tile_.unroll)
      blanks_.Set("STEPS", writer_.Argument(static_cast<uint32_t>(steps)));
    const Expr b_lane = writer_.Declare("b_lane", tile_.BLanes());
    const Expr item_k = writer_.Declare("item_k", tile_.split_k);
    Expr outer = writer_.Declare("outer", runs);
    const Expr step = writer_.Declare("step", steps);
    const Expr d = writer_.Declare("d", tile_.BReads());
    const Expr v = writer_.Declare("v", tile_.vectors);
    SetReadB({{outer, 0, run_k}, {step, 0, step_k}}, FragmentAxes::Of(tile_, d, v, b_lane), item_k,
             (step + d + v)->variables);
    return outer;
  }

  // The inner loop is one run of the last reduced axis, if the work-items share that evenly.
  std::string_view Direct() {
    const bool even = view_.InnerK() % (int64_t{tile_.StepK()} * tile_.split_k) == 0;
    const int64_t run_k = even ? view_.InnerK() : view_.K();
    const Expr outer = SetOwnReadB(view_.K() / run_k, run_k);
    const Expr k_vector = writer_.Declare("k_vector", run_k / tile_.width_k);
    SetReadA(outer * (run_k / tile_.width_k) + k_vector, k_vector->variables);
    return kernels::kPathDirect;
  }

  // Returns the steps.
  int64_t SetChunks() {
    const int64_t steps = CeilDiv(view_.K(), tile_.StepK());
    blanks_.Set("K_VECTORS", view_.K() / tile_.width_k).Set("STEPS", steps).Set("RING", tile_.Ring());
    blanks_.Set("CHUNKS", CeilDiv(steps, int64_t{tile_.split_k} * tile_.unroll));
    return steps;
  }

  std::string_view InPanels() {
    writer_.Need(&UsedFeatures::async_copies);
    const Expr panel = writer_.Declare("b_down", SetChunks());
    // The columns are HELD_IN_PAIRS_BY the lines.
    const ir::Index line = Unflatten(writer_.Declare("b_line", tile_.TileN()), {tile_.vectors, 2, 4, 2});
    const Expr fragment = writer_.Declare("fragment", 8);
    SetReadB({{panel, 0, tile_.StepK()}},
             {{},
              {{line[0], 16, 0},
               {line[1], 2, 0},
               {line[2], 4, 0},
               {line[3], 1, 0},
               {fragment, 0, 8},
               {Lane(8), 0, 1}}},
             0);
    SetReadA(writer_.Declare("k_vector", view_.K() / tile_.width_k));
    blanks_.SetSection(kernels::kPathWarpgroup, "fetch");
    return kernels::kPathWarpgroup;
  }

  std::string_view Staged() {
    if (tile_.path == OperandPath::kPipelined) writer_.Need(&UsedFeatures::async_copies);
    const int64_t steps = SetChunks();
    blanks_.Set("A_PITCH", tile_.StagedPitch());
    const ir::Index across = Unflatten(writer_.Declare("b_across", int64_t{tile_.vectors} * tile_.BLanes()),
                                       {tile_.vectors, tile_.BLanes()});
    const ir::Index down =
        Unflatten(writer_.Declare("b_down", steps * tile_.BReads()), {steps, tile_.BReads()});
    SetReadB({{down[0], 0, tile_.StepK()}}, FragmentAxes::Of(tile_, down[1], across[0], across[1]), 0);
    SetReadA(writer_.Declare("k_vector", view_.K() / tile_.width_k));
    return kernels::kPathStaged;
  }

  std::string_view Computed() {
    SetOwnReadB(1, view_.K());
    SetReadA(writer_.Declare("k_vector", view_.K() / tile_.width_k));
    // A window has enough loads in flight by itself.
    blanks_.Set("FILL_UNROLL", WorkOf({instruction_.lhs.value}) > kWindowWork ? 1 : 4);
    return kernels::kPathComputed;
  }

  // A compiler would leave the divisions that find a live row within the loop over lanes.
  ResultPlace PlaceOfResult() {
    const std::string place = live_.Place(Live(MatrixView::kM), "row");
    if (place == "row") return {batch_, row_, ""};
    return {batch_, writer_.Declare("padded_row", view_.M()), "const int padded_row = " + place + ";\n"};
  }

  const Stage& stage_;
  MatrixView view_;
  TileSchedule tile_;
  Packer& packer_;
  KernelWriter& writer_;
  LiveText live_{writer_};
  int64_t tiles_n_;
  int64_t tiles_m_;
  Blanks blanks_;
  TileInstruction instruction_;
  Expr batch_;
  Expr tile_n_;
  Expr row_;
};

}  // namespace

KernelPart GenerateTiles(const Task& task, const TileSchedule& schedule, Packer& packer,
                         KernelWriter& writer) {
  const Stage& stage = task.stages.front();
  const KernelPart prologue =
      GeneratePrologue(task.prologue, MatrixView(stage).M(), schedule.TileM(), writer);
  return TileGenerator(stage, schedule, packer, writer).Generate(prologue.preamble + prologue.text);
}

}  // namespace clfuse
