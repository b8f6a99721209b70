#include "compiler/schedule/tile_candidates.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <utility>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/prologues.hpp"
#include "compiler/schedule/access.hpp"
#include "compiler/schedule/advisor.hpp"
#include "compiler/schedule/narrow_operands.hpp"
#include "compiler/schedule/tile_cost.hpp"
#include "compiler/schedule/warpgroup_candidates.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// Of each path and instruction. The rules compare schedules of one kind better than they compare kinds.
constexpr int kMaxCandidatesOfKind = 24;

constexpr int kHalvesInRead = 8;

class TileEnumerator {
 public:
  TileEnumerator(const Stage& stage, int64_t prologue_row_bytes, const ScheduleContext& context)
      : context_(context),
        problem_(TileProblem::Of(stage, context.buffers)),
        prologue_row_bytes_(prologue_row_bytes) {
    const auto columns = static_cast<int>(std::min<int64_t>(problem_.n, context.MaxWidth()));
    width_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(columns)));

    const auto& product = std::get<ir::Contraction>(stage.core);
    has_half_ = context.device.has_half && context.fast_math && product.operands == ir::DataType::kF16;
    // With one row, wide reads are what reaches the speed of the memory.
    const bool reads_wide = problem_.m == 1 && context.device.Row().words_in_flight > 0;
    decoded_terms_ = DecodedTerms(stage, context.buffers,
                                  context.IsSerial() ? context.MaxWidth()
                                  : reads_wide       ? 16
                                                     : 8);
    if (decoded_terms_ != 0) width_ = std::min(width_, 4);
    if (width_ != 4 || problem_.inner_k % 4 != 0 || (decoded_terms_ != 0 && problem_.m < 16)) return;
    has_dots_ = context.device.dot_product != DotProduct::kNone && ByteOperand::Of(product.lhs) &&
                ByteOperand::Of(product.rhs);
    const auto is_copy = [](const ir::Expr& operand) {
      return Unguarded(operand).second->op == ir::Op::kLoad;
    };
    const bool copies =
        is_copy(product.lhs) && is_copy(product.rhs) && problem_.lhs_bytes == problem_.rhs_bytes;
    const bool halves = product.operands == ir::DataType::kF16 && problem_.inner_k % kHalvesInRead == 0;
    has_warpgroups_ =
        context.device.has_warpgroups && halves && copies && prologue_row_bytes == 0 && problem_.m >= 16;
    if (product.lhs->type != ir::ValueType::kFloat) return;
    if (copies && context.device.has_async_copies) copied_terms_ = static_cast<int>(16 / problem_.lhs_bytes);
    if (context.device.has_matrix_instructions)
      mma_width_k_ = halves ? kHalvesInRead : context.fast_math ? 4 : 0;
  }

  std::vector<Schedule> Rank() {
    if (context_.IsSerial() && decoded_terms_ != 0) {
      AddInnerForCpu();
    } else if (context_.IsSerial()) {
      AddForCpu();
    } else {
      for (const int group_size : context_.GroupSizes()) AddForGpu(group_size);
    }
    std::ranges::stable_sort(ranked_, {}, &Ranked::cost);
    std::map<std::pair<OperandPath, Instruction>, int> counts;
    std::vector<Ranked> shortlist;
    for (const Ranked& ranked : ranked_) {
      if (++counts[{ranked.tile.path, ranked.tile.instruction}] <= kMaxCandidatesOfKind)
        shortlist.push_back(ranked);
    }
    if (std::ranges::all_of(shortlist,
                            [&](const Ranked& one) { return AdvisorSpeaksFor(one.tile, context_.device); })) {
      for (Ranked& ranked : shortlist)
        ranked.cost = AdvisedCost(Features::Of(problem_, ranked.tile, context_));
      std::ranges::stable_sort(shortlist, {}, &Ranked::cost);
    }
    // The rules cannot tell when staging bytes pays, so that is left to the tuner.
    std::ranges::stable_partition(shortlist, [](const Ranked& one) {
      return !one.tile.IsStaged() || one.tile.instruction != Instruction::kDot;
    });
    // wgmma is seldom slower than the best of the others, and often twice as fast.
    std::vector<Schedule> schedules;
    if (has_warpgroups_) {
      for (const TileSchedule& tile :
           WarpgroupTiles(problem_, context_) | std::views::take(kMaxCandidatesOfKind))
        schedules.emplace_back(tile);
    }
    std::ranges::transform(shortlist, std::back_inserter(schedules), &Ranked::tile);
    return schedules;
  }

 private:
  struct Ranked {
    double cost;
    TileSchedule tile;
  };

  // The products of a launch share the memory for the prologue's results and the scratch, so each has a
  // limit.
  bool FitsPrologue(const TileSchedule& tile) const {
    constexpr int64_t kAlignmentBytes = 1024;
    const int64_t most = MostPrologueBytes(context_.device);
    const int64_t scratch =
        std::max(tile.LocalBytes(problem_.k, problem_.sum_bytes), int64_t{tile.GroupSize()} * 32);
    return tile.path == OperandPath::kDirect && tile.TileM() * prologue_row_bytes_ <= most &&
           most + scratch + kAlignmentBytes <= static_cast<int64_t>(context_.device.local_memory_bytes);
  }

  void Add(const TileSchedule& tile) {
    if (prologue_row_bytes_ != 0 && !FitsPrologue(tile)) return;
    if (static_cast<size_t>(tile.LocalBytes(problem_.k, problem_.sum_bytes) *
                            context_.device.Row().groups_in_local_memory) >
        context_.device.local_memory_bytes)
      return;
    ranked_.push_back({EstimateCycles(problem_, tile, context_), tile});
  }

  // Whether half of `covered` would still cover `extent`.
  static bool Wasteful(int64_t covered, int64_t extent) { return covered >= 2 * extent; }

  // Sums fill the vector registers, less one for each row's input and one for the weights. Where the weights
  // are halves, LLVM keeps a sum in memory unless each row has one to spare.
  void AddForCpu() {
    constexpr int kRegisters = 16;
    const int spare = problem_.rhs_bytes == 2 ? 1 : 0;
    for (const int vectors : {1, 2, 3, 4, 8}) {
      if (vectors > 1 && int64_t{vectors - 1} * width_ >= problem_.n) continue;
      for (int rows = 1; rows <= std::min<int64_t>(8, problem_.m); ++rows) {
        if (rows > 1 && rows * (vectors + 1 + spare) + 1 > kRegisters) break;
        Add({.width_n = width_, .rows = rows, .vectors = vectors, .unroll = problem_.inner_k < 4 ? 3 : 1});
      }
    }
  }

  void AddInnerForCpu() {
    constexpr int kMostSums = 12;
    for (int columns = 1; columns <= width_; columns *= 2) {
      for (int rows = 1; rows <= std::min<int64_t>(kMostSums / columns, problem_.m); ++rows)
        Add({.instruction = Instruction::kInner,
             .width_n = columns,
             .width_k = decoded_terms_,
             .rows = rows});
    }
  }

  void AddForGpu(int group_size) {
    const int max_vectors_of_sums = context_.device.Row().vectors_of_sums;
    for (int rows = 1; rows <= 8; ++rows) {
      const bool divides = rows > 4 && problem_.m % rows == 0;
      if (Wasteful(rows, problem_.m) || !(divides || std::has_single_bit(static_cast<unsigned>(rows))))
        continue;
      for (const int vectors : {1, 2, 4}) {
        // Matrix instructions hold their operands in half the registers.
        if (rows * vectors > max_vectors_of_sums * (mma_width_k_ == 0 ? 1 : 2)) continue;
        TileSchedule tile{.width_n = width_, .rows = rows, .vectors = vectors};
        for (; tile.items_n <= std::min(group_size, 32); tile.items_n *= 2) {
          if (tile.items_n * vectors > 1 && Wasteful(tile.TileN(), problem_.n)) break;
          for (tile.split_k = 1; tile.split_k * tile.items_n <= group_size; tile.split_k *= 2) {
            tile.items_m = group_size / (tile.items_n * tile.split_k);
            AddKinds(tile);
          }
        }
      }
    }
  }

  void AddKinds(const TileSchedule& tile) {
    if (mma_width_k_ != 0 && tile.items_n % 4 == 0 && tile.items_m % 8 == 0 && tile.rows % 2 == 0) {
      const TileSchedule mma = With(tile, Instruction::kMma, mma_width_k_);
      if (tile.rows * tile.vectors <= context_.device.Row().vectors_of_sums)
        AddUnrolled(mma, OperandPath::kDirect, 4 * tile.rows + 8 * tile.vectors);
      AddStaged(mma);
    }
    if (tile.vectors > 2) return;
    if (decoded_terms_ != 0) {
      const TileSchedule inner = With(tile, Instruction::kInner, decoded_terms_);
      if (tile.rows * decoded_terms_ > 4 * context_.device.Row().vectors_of_sums) return;
      AddUnrolled(inner, OperandPath::kDirect, decoded_terms_ * (tile.rows + tile.vectors));
      if (problem_.m >= 16) AddStaged(inner);
      return;
    }
    if (has_dots_) {
      // Where registers are few, the guards of a ragged tile take the last of them.
      const bool is_tight = context_.device.Row().words_in_flight == 0 && problem_.m % tile.rows != 0;
      const TileSchedule dot =
          With(tile, Instruction::kDot, WidestVector(problem_.inner_k, is_tight ? 8 : 16));
      AddUnrolled(dot, OperandPath::kDirect, dot.BReads() * (tile.rows + 4 * tile.vectors));
      AddStaged(dot);
      return;
    }
    if (has_half_ && mma_width_k_ == 0) {
      const DeviceRow& row = context_.device.Row();
      const int terms =
          problem_.k > problem_.inner_k ? row.half_terms_in_window_step : row.half_terms_in_step;
      const TileSchedule half = With(tile, Instruction::kHalf, WidestVector(problem_.inner_k, terms));
      AddUnrolled(half, OperandPath::kDirect, half.width_k * (tile.rows + tile.width_n * tile.vectors));
      AddStaged(half);
      return;
    }
    const TileSchedule fma = With(tile, Instruction::kFma, WidestVector(problem_.inner_k, 4));
    AddUnrolled(fma, OperandPath::kDirect, fma.width_k * (tile.rows + tile.width_n * tile.vectors));
    const bool lhs_is_costly = problem_.lhs_work > kWindowWork;
    if (!context_.device.Row().has_fast_local_memory || tile.items_n < 2 ||
        (mma_width_k_ != 0 && !lhs_is_costly))
      return;
    AddUnrolled(fma, OperandPath::kComputed, 4 * (tile.rows / 2 + tile.width_n * tile.vectors));
    AddStaged(fma);
  }

  static TileSchedule With(TileSchedule tile, Instruction instruction, int width_k) {
    tile.instruction = instruction;
    tile.width_k = width_k;
    return tile;
  }

  // `words` is what one step reads into registers.
  void AddUnrolled(TileSchedule tile, OperandPath path, int words) {
    tile.path = path;
    const int64_t steps = CeilDiv(problem_.k, tile.StepK());
    if (Wasteful(tile.split_k, steps)) return;
    const auto own_steps = static_cast<int>(std::min<int64_t>(CeilDiv(steps, tile.split_k), 8));
    tile.unroll = std::clamp(context_.device.Row().words_in_flight / words, 1, own_steps);
    Add(tile);
  }

  // Staging pays where several work-items want each operand, and local memory is really faster.
  void AddStaged(TileSchedule tile) {
    if (!context_.device.Row().has_fast_local_memory || tile.items_n < 4 || tile.items_m < 2 ||
        problem_.lhs_work > kWindowWork)
      return;
    // Floats for a matrix instruction are rounded on their way.
    const bool is_tf32 = tile.instruction == Instruction::kMma && tile.width_k == 4;
    tile.path = tile.width_k == copied_terms_ && !is_tf32 ? OperandPath::kPipelined : OperandPath::kStaged;
    AddChunks(tile);
    if (std::exchange(tile.path, OperandPath::kStaged) != OperandPath::kStaged) AddChunks(tile);
  }

  void AddChunks(TileSchedule tile) {
    for (tile.unroll = 1; tile.unroll * 16 <= context_.device.Row().words_in_flight; tile.unroll *= 2) {
      const int chunk_steps = tile.unroll * tile.split_k;
      if (Wasteful(chunk_steps, CeilDiv(problem_.k, tile.StepK()))) break;
      if (chunk_steps * tile.ALanes() >= 4 && chunk_steps <= tile.GroupSize() &&
          tile.items_n * tile.vectors <= tile.GroupSize())
        Add(tile);
    }
  }

  const ScheduleContext& context_;
  TileProblem problem_;
  int64_t prologue_row_bytes_;
  int width_ = 1;
  int decoded_terms_ = 0;
  // The terms in 16 bytes, if both operands can be copied as they are stored.
  int copied_terms_ = 0;
  bool has_dots_ = false;
  bool has_half_ = false;
  bool has_warpgroups_ = false;
  // The terms in 16 bytes, if matrix instructions may be used.
  int mma_width_k_ = 0;
  std::vector<Ranked> ranked_;
};

}  // namespace

std::vector<Schedule> TileSchedules(const Task& task, const ScheduleContext& context) {
  return TileEnumerator(task.stages.front(), PrologueRowBytes(task, context.buffers), context).Rank();
}

}  // namespace clfuse
