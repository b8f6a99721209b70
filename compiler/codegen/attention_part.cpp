#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/live_range.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/codegen/warpgroup_product.hpp"
#include "compiler/kernels/attention.cl.hpp"
#include "compiler/kernels/attention_fma.cl.hpp"
#include "compiler/kernels/attention_mma.cl.hpp"
#include "compiler/kernels/attention_products.cl.hpp"
#include "compiler/passes/live_points.hpp"
#include "compiler/schedule/attention_candidates.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

class AttentionGenerator {
 public:
  AttentionGenerator(const Stage& stage, const AttentionSchedule& schedule, KernelWriter& writer)
      : stage_(stage),
        attention_(std::get<Attention>(stage.core)),
        view_(stage),
        schedule_(schedule),
        layout_(AttentionLayout::Of(stage, schedule, writer.Device())),
        writer_(writer) {
    writer.ForgetVariables();
    batch_ = writer.Declare(live_.Place(batches_, "batch"), view_.Batches());
    row_ = writer.Declare("row", view_.M());
    key_ = writer.Declare("key", attention_.keys);
  }

  KernelPart Generate() {
    const int64_t tiles_m = CeilDiv(view_.M(), layout_.tile_m);
    const Expr live_rows = LiveRangeOf(stage_, view_.AxesOf(MatrixView::kM)).End();
    const Expr live_tiles = CeilDiv(live_rows, layout_.tile_m);
    blanks_.Set("M", live_(live_rows))
        .Set("N", view_.N())
        .Set("KEYS", live_(LiveKeys()))
        .Set("D", attention_.depth);
    blanks_.Set("TILE_M", layout_.tile_m).Set("TILES_M", live_(live_tiles)).Set("SPLIT_K", layout_.split_k);
    blanks_.Set("ROWS", schedule_.rows).Set("GROUP_SIZE", schedule_.GroupSize());
    blanks_.Set("ZERO_FOR_NAN", attention_.zero_for_nan ? 1 : 0).Set("RESULT_PITCH", layout_.result_pitch);
    blanks_.Set("read_gain", Emitter(writer_, 1).Define("gain", attention_.gain).Text());
    blanks_.Set("loop_over_keys", schedule_.instruction == Instruction::kFma ? ByFma() : ByMma());

    const int width = WidestVector(view_.N(), 4);
    blanks_.Set("WIDTH_N", width).Set("VECTOR", TypeName(ir::ValueType::kFloat, width));
    const ir::Index at = view_.Bind(batch_, row_, Lanes("column_vector", view_.N(), width), 0);
    blanks_.Set("epilogue", WriteStores(writer_, stage_, at, width, "total"));
    writer_.NeedScratch(layout_.local_bytes);
    return live_.Finish(blanks_.Fill(kernels::kAttention), view_.Batches() * tiles_m,
                        batches_.Count() * live_tiles);
  }

 private:
  Expr LiveKeys() const {
    const ir::Index keys = LiveTaps(attention_.score, IdentityOf(ir::Reducer::kMax, ir::ValueType::kFloat),
                                    {attention_.keys}, stage_.shape.size(), writer_.AllBuffers());
    return keys.empty() ? attention_.keys : keys[0];
  }

  // The positions in the vector that the skeleton's `name` counts, held below `count`.
  Expr Lanes(const char* name, int64_t count, int width) {
    return Min(writer_.Declare(name, CeilDiv(count, width)) * width + Lane(width), count - 1);
  }

  Expr At(const Expr& operand, const Expr& m, const Expr& key, const Expr& d, const Expr& n) const {
    ir::Index values = view_.Bind(batch_, m, n, key);
    values.push_back(d);
    return Substitute(operand, values);
  }

  std::string Read(std::string_view name, const Expr& value, int width) {
    return Emitter(writer_, width, "product").DefineStored(name, value, ir::DataType::kF32).Text();
  }

  std::string ByFma() {
    constexpr ir::ValueType kFloat = ir::ValueType::kFloat;
    const int width = layout_.width_d;
    const Expr rows = Lanes("row_vector", view_.M(), schedule_.width_m);
    blanks_.Set("read_query",
                Read("query", At(attention_.query, rows, 0, writer_.Declare("d", attention_.depth), 0),
                     schedule_.width_m));
    blanks_.Set(
        "read_key",
        Read("key_terms", At(attention_.key, 0, key_, Lanes("d_vector", attention_.depth, width), 0), width));
    blanks_.Set("read_score", Read("score", At(attention_.score, rows, key_, 0, 0), schedule_.width_m));
    blanks_.Set("read_value",
                Read("value", At(attention_.value, 0, key_, 0, Lanes("n_vector", view_.N(), width)), width));

    blanks_.Set("WIDTH_M", schedule_.width_m).Set("QUERIES", TypeName(kFloat, schedule_.width_m));
    blanks_.Set("WIDTH_D", width).Set("FETCHED", TypeName(kFloat, width));
    blanks_.Set("READ", layout_.read).Set("TERMS", TypeName(kFloat, layout_.read));
    blanks_.Set("OWN_KEYS", schedule_.keys)
        .Set("ITEMS_M", schedule_.items_m)
        .Set("ITEMS_K", schedule_.items_k);
    blanks_.Set("ITEMS_N", layout_.items_n).Set("VECTORS", layout_.vectors).Set("AT_ONCE", layout_.at_once);
    blanks_.Set("STAGED", schedule_.staged)
        .Set("STAGED_PITCH", layout_.staged_pitch)
        .Set("STAGED_FLOATS", layout_.staged_floats);
    const DeviceRow& row = writer_.Device().Row();
    const bool unrolls = row.words_in_flight >= 64 && !row.runs_groups_serially;
    blanks_.Set("UNROLL", unrolls ? 4 : 1).Set("FETCH_UNROLL", unrolls ? 8 : 1);
    blanks_.Set("MULTIPLY_ADD", writer_.Device().has_fma ? "fma" : "mad");
    return blanks_.Fill(kernels::kAttentionFma);
  }

  // Eight halves on their way to local memory.
  void SetFetch(const char* blank, const Expr& value) {
    Emitter emitter(writer_, 8);
    const bool is_copied = emitter.DefineSource("terms", value, ir::DataType::kF16);
    if (!is_copied) emitter.DefineStored("terms", value, ir::DataType::kF16);
    blanks_.Set(blank,
                emitter.Text() + blanks_.Fill(Section(kernels::kAttentionMma, is_copied ? "copy" : "store")));
  }

  std::string ByMma() {
    const Expr d = Lanes("d_vector", attention_.depth, 8);
    SetFetch("fetch_query", At(attention_.query, row_, 0, d, 0));
    SetFetch("fetch_key", At(attention_.key, 0, key_, d, 0));
    SetFetch("fetch_value", At(attention_.value, 0, key_, 0, Lanes("n_vector", view_.N(), 8)));
    blanks_.Set("read_score",
                Read("score", At(attention_.score, row_, Lanes("key_vector", attention_.keys, 4), 0, 0), 4));

    blanks_.Set("KEY_TILES", schedule_.keys).Set("RING", schedule_.staged).Set("ITEMS_M", schedule_.items_m);
    blanks_.Set("D_STEPS", CeilDiv(attention_.depth, 16));
    SetProducts();
    writer_.Need(&UsedFeatures::shuffle);
    writer_.Need(&UsedFeatures::async_copies);
    blanks_.SetSection(kernels::kAttentionMma, "fetch").SetSection(kernels::kAttentionMma, "softmax");
    return blanks_.Fill(Section(kernels::kAttentionMma, "loop_over_keys"));
  }

  void SetProducts() {
    const bool by_wgmma = schedule_.instruction == Instruction::kWgmma;
    writer_.Need(&UsedFeatures::matrix_instructions);
    if (by_wgmma) writer_.Need(&UsedFeatures::warpgroups);
    blanks_.Set("TEAM", by_wgmma ? 4 : 1).Set("N_STEPS", RoundUp(view_.N(), by_wgmma ? 64 : 16) / 16);
    blanks_.Set("add_dots",
                WarpgroupProduct{16 * schedule_.keys, "((float*)dots[0])", "((float*)dots[1])"}.Text());
    blanks_.Set("add_values", WarpgroupProduct{64, "((float*)sums[0][8 * panel])",
                                               "((float*)sums[1][8 * panel])", true, true}
                                  .Text());
    for (const std::string operand : {"keys", "values"}) {
      blanks_.Set(
          "multiply_" + operand,
          blanks_.Fill(Section(kernels::kAttentionProducts, operand + (by_wgmma ? "_by_wgmma" : "_by_mma"))));
    }
  }

  const Stage& stage_;
  const Attention& attention_;
  MatrixView view_;
  AttentionSchedule schedule_;
  AttentionLayout layout_;
  KernelWriter& writer_;
  LiveText live_{writer_};
  LiveRange batches_ = LiveRangeOf(stage_, view_.AxesOf(MatrixView::kBatch));
  Expr batch_;
  Expr row_;
  Expr key_;
  Blanks blanks_;
};

}  // namespace

KernelPart GenerateAttention(const Stage& stage, const AttentionSchedule& schedule, KernelWriter& writer) {
  return AttentionGenerator(stage, schedule, writer).Generate();
}

}  // namespace clfuse
