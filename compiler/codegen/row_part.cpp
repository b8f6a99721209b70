#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/live_range.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/kernels/rows.cl.hpp"
#include "compiler/passes/live_points.hpp"
#include "compiler/schedule/launch_limit.hpp"
#include "compiler/schedule/row_layout.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// In the order of ir::Reducer.
constexpr std::array kCombiners{"a + b", "a * b", "b < a ? b : a", "a < b ? b : a"};

// A float sum's error grows with the count of additions to one number. Blocks make that the root of the
// length.
int64_t BlockOf(const ir::Reduction& reduction, int64_t taps, int split_k) {
  constexpr int64_t kLongestPlainSum = 1024;
  const int64_t own_taps = CeilDiv(taps, split_k);
  const bool rounds =
      reduction.reducer == ir::Reducer::kSum && reduction.value->type == ir::ValueType::kFloat;
  if (!rounds || own_taps <= kLongestPlainSum) return taps;
  return RoundUp(static_cast<int64_t>(std::sqrt(own_taps)), 128) * split_k;
}

// Whether the work-items have registers for many loads at once.
bool IsRoomy(const KernelWriter& writer) {
  return writer.GroupSize() > 1 && writer.Device().Row().words_in_flight >= 64;
}

void SetReduction(Blanks& blanks, const Stage& stage, const RowLayout& layout, const ir::Expr& unit,
                  LiveText& live, KernelWriter& writer) {
  // A map leaves the reduction's lines to the preprocessor, which drops them.
  const ir::Reduction reduction =
      stage.IsMap() ? ir::Reduction{ir::Reducer::kSum, {}, 0} : AsReduction(stage);
  const ir::ValueType type = reduction.value->type;
  const int width = layout.point_width * layout.tap_width;
  const int64_t taps = ir::ElementCount(reduction.extents) / layout.tap_width;
  const LiveRange range(reduction.extents,
                        LiveTaps(reduction.value, IdentityOf(reduction.reducer, type), reduction.extents,
                                 stage.shape.size(), writer.AllBuffers()),
                        layout.tap_width);
  const ir::Index values = BindUnit(stage, unit, layout.point_width,
                                    writer.Declare(live.Place(range, "tap"), taps), layout.tap_width);
  blanks.Set("LIVE_TAPS", live(range.Count()));
  Emitter emitter(writer, width, "partial");
  const std::string next =
      emitter.Wide(Accumulate(reduction.reducer, ir::Placeholder(type), Substitute(reduction.value, values)));

  blanks.Set("REDUCES", stage.IsMap() ? 0 : 1).Set("TAPS", taps).Set("TAP_WIDTH", layout.tap_width);
  const bool is_short = IsRoomy(writer) && IntegerValue(range.Count()) && CeilDiv(taps, layout.split_k) <= 8;
  blanks.Set("UNROLL", writer.GroupSize() == 1 ? "1"
                       : is_short              ? ""
                                               : "4")
      .Set("BLOCK", BlockOf(reduction, taps, layout.split_k));
  blanks.Set("PARTIAL", TypeName(type, width)).Set("SUM", TypeName(type, layout.point_width));
  blanks.Set("IDENTITY", Emitter(writer, 1).Wide(IdentityOf(reduction.reducer, type)));
  blanks.Set("COMBINE", kCombiners.at(static_cast<size_t>(reduction.reducer)));
  blanks.Set("accumulate", fmt::format("{}partial = {};\n", emitter.Text(), next));
  if (layout.split_k > 1) {
    writer.NeedScratch(int64_t{writer.GroupSize()} * layout.point_width *
                       static_cast<int64_t>(SizeOf(StorageOf(type))));
  }
}

// Shuffles pay where at least two levels of the tree are within a subgroup.
void SetShuffles(Blanks& blanks, const Stage& stage, const RowLayout& layout, int stride,
                 KernelWriter& writer) {
  const ir::ValueType type = stage.IsMap() ? ir::ValueType::kLong : AsReduction(stage).value->type;
  const Shuffle shuffle = writer.Device().shuffle;
  const bool whole_subgroups = writer.GroupSize() >= 64;
  const bool shuffles = shuffle != Shuffle::kNone && whole_subgroups && type != ir::ValueType::kLong &&
                        layout.split_k > 1 && stride <= 4;
  if (shuffles) writer.Need(&UsedFeatures::shuffle);
  std::vector<std::string> lanes;
  for (int lane = 0; lane < layout.point_width; ++lane) {
    const std::string part = layout.point_width == 1 ? "sum" : fmt::format("sum.s{:x}", lane);
    lanes.push_back(
        fmt::format("as_{}(SHUFFLE_XOR(as_uint({}), level * {}))", TypeName(type, 1), part, stride));
  }
  blanks.Set("SHUFFLES", shuffles ? 1 : 0)
      .Set("LEAST_SUBGROUP_SIZE", shuffles && shuffle == Shuffle::kNvidia ? 32 : 1);
  blanks.Set("SHUFFLED_SUM",
             fmt::format("({})({})", TypeName(type, layout.point_width), fmt::join(lanes, ", ")));
}

// Keeps the task's own results out of global memory, the smallest first, as far as there is room beside the
// scratch. Returns whether some are still passed through it.
bool KeepPrivateBuffersLocal(const Task& task, const RowSchedule& schedule, const Buffers& buffers,
                             KernelWriter& writer) {
  constexpr int64_t kMostBytes = 16 << 10;
  const int64_t scratch_bytes =
      int64_t{schedule.group_size} * schedule.max_width * int64_t{sizeof(int64_t)} + 64;
  int64_t room =
      std::min(kMostBytes, static_cast<int64_t>(writer.Device().local_memory_bytes) - scratch_bytes);
  std::vector<int> ids(task.private_buffers.begin(), task.private_buffers.end());
  std::ranges::stable_sort(ids, {}, [&](int id) { return buffers[id].Bytes(); });
  std::set<int> local;
  for (const int id : ids) {
    const int64_t per_group = ir::ElementCount(buffers[id].shape) / task.rows * schedule.rows_per_group;
    room -= RoundUp(static_cast<int64_t>(BytesOf(buffers[id].type, per_group)), 32);
    if (room < 0 || writer.Device().Row().runs_groups_serially) break;
    writer.KeepLocal(id, per_group);
    local.insert(id);
  }
  const std::vector<int> reads = task.Reads();
  return std::ranges::any_of(
      task.Writes(), [&](int id) { return !local.contains(id) && std::ranges::binary_search(reads, id); });
}

std::string RowStage(const Stage& stage, const RowLayout& layout, const LiveRange& range, LiveText& live,
                     KernelWriter& writer) {
  const int64_t units = ir::ElementCount(stage.shape) / layout.point_width;
  const int at_once = writer.GroupSize() / layout.split_k;
  // Neighbouring work-items read neighbouring memory.
  const bool units_adjacent = layout.point_width > 1;

  writer.ForgetVariables();
  const ir::Expr unit = writer.Declare("unit", units);
  Blanks blanks;
  blanks.Set("UNITS", live.Bound(range, "wanted")).Set("UNITS_PER_GROUP", layout.units_per_group);
  const int64_t passes = CeilDiv(layout.units_per_group, at_once);
  const bool overlaps =
      stage.IsMap() && stage.lengths.empty() && IsRoomy(writer) && passes > 1 && passes <= 8;
  blanks.Set("PASSES_UNROLLED", overlaps ? passes : 1);
  blanks.Set("UNITS_AT_ONCE", at_once).Set("UNIT_STRIDE", units_adjacent ? 1 : layout.split_k);
  blanks.Set("SPLIT_K", layout.split_k).Set("SPLIT_STRIDE", units_adjacent ? at_once : 1);
  SetReduction(blanks, stage, layout, unit, live, writer);
  SetShuffles(blanks, stage, layout, units_adjacent ? at_once : 1, writer);
  ir::Rewriter binder(BindUnit(stage, unit, layout.point_width, 0, 1));
  const ir::Expr guard = overlaps ? 0 < writer.Declare("active", 2) : ir::BoolLiteral(true);
  blanks.Set("epilogue", Emitter(writer, layout.point_width, "sum").Write(stage, binder, guard).Text());
  return blanks.Fill(kernels::kRows);
}

}  // namespace

KernelPart GeneratePrologue(const std::vector<Stage>& stages, int64_t rows, int tile_m,
                            KernelWriter& writer) {
  const Buffers& buffers = writer.AllBuffers();
  const Task task{stages, rows};
  for (const int id : task.Writes())
    writer.KeepLocal(id, ir::ElementCount(buffers[id].shape) / rows * tile_m);
  std::string text;
  LiveText live(writer);
  for (const Stage& stage : stages) {
    const RowLayout layout = RowLayout::Of(stage, rows, {4, tile_m, writer.GroupSize()}, buffers);
    text += RowStage(stage, layout, {stage.shape, {}, layout.point_width}, live, writer) +
            "barrier(CLK_LOCAL_MEM_FENCE);\n";
  }
  return live.Finish(text, 1, 1);
}

KernelPart GenerateRows(const Task& task, const RowSchedule& schedule, const Buffers& buffers,
                        KernelWriter& writer) {
  const bool through_global =
      task.stages.size() + task.steps > 2 && KeepPrivateBuffersLocal(task, schedule, buffers, writer);
  std::string text;
  LiveText live(writer);
  ir::Expr live_groups = 1;
  for (const Stage& stage : task.stages) {
    const RowLayout layout = RowLayout::Of(stage, task.rows, schedule, buffers);
    const LiveRange range(stage.shape, stage.lengths, layout.point_width);
    live_groups = Max(live_groups, CeilDiv(range.End(), layout.units_per_group));
    text += RowStage(stage, layout, range, live, writer);
    const bool more_follows = &stage != &task.stages.back() || task.steps > 1;
    if (more_follows && schedule.group_size > 1)
      text += through_global ? writer.GlobalBarrier() : "barrier(CLK_LOCAL_MEM_FENCE);\n";
  }
  if (task.steps > 1) {
    std::pair<std::string, std::string> bounds{"0", std::to_string(task.steps)};
    if (RunsInSeveralLaunches(task, writer.Device())) bounds = writer.StepBounds();
    if (task.live_steps)
      bounds.second = fmt::format("min((int){}, {})", bounds.second, live(*task.live_steps));
    text = fmt::format("#pragma unroll 1\nfor (int scan_step = {}; scan_step < {}; ++scan_step) {{\n{}}}\n",
                       bounds.first, bounds.second, Indent(text, 2));
  }
  return live.Finish(text, CeilDiv(task.rows, schedule.rows_per_group), live_groups);
}

}  // namespace clfuse
