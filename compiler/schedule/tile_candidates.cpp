#include "compiler/schedule/tile_candidates.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/passes/cost.hpp"
#include "compiler/schedule/access.hpp"
#include "compiler/schedule/advisor.hpp"
#include "compiler/schedule/narrow_operands.hpp"
#include "compiler/schedule/tile_cost.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// Of each path and instruction. The rules compare schedules of one kind better than they compare kinds.
constexpr int kMaxCandidatesOfKind = 24;

constexpr int kHalvesInRead = 8;

class TileEnumerator {
 public:
  TileEnumerator(const Stage& stage, const ScheduleContext& context)
      : context_(context), problem_(TileProblem::Of(stage, context.buffers)) {
    const auto columns = static_cast<int>(std::min<int64_t>(problem_.n, context.MaxWidth()));
    width_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(columns)));

    const auto& product = std::get<ir::Contraction>(stage.core);
    has_half_ = context.device.has_half && context.fast_math && product.operands == ir::DataType::kF16;
    if (width_ != 4 || problem_.inner_k % 4 != 0) return;
    has_dots_ = context.device.dot_product != DotProduct::kNone && ByteOperand::Of(product.lhs) &&
                ByteOperand::Of(product.rhs);
    if (!context.device.has_matrix_instructions || product.lhs->type != ir::ValueType::kFloat) return;
    const bool halves = product.operands == ir::DataType::kF16 && problem_.inner_k % kHalvesInRead == 0;
    mma_width_k_ = halves ? kHalvesInRead : context.fast_math ? 4 : 0;
  }

  std::vector<Schedule> Rank() {
    if (context_.IsSerial()) {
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
    std::ranges::stable_partition(shortlist, [](const Ranked& one) {
      return one.tile.path != OperandPath::kStaged || one.tile.instruction == Instruction::kFma;
    });
    std::vector<Schedule> schedules;
    std::ranges::transform(shortlist, std::back_inserter(schedules), &Ranked::tile);
    return schedules;
  }

 private:
  struct Ranked {
    double cost;
    TileSchedule tile;
  };

  void Add(const TileSchedule& tile) {
    if (static_cast<size_t>(tile.LocalBytes(problem_.k, problem_.sum_bytes)) >
        context_.device.local_memory_bytes)
      return;
    ranked_.push_back({EstimateCycles(problem_, tile, context_), tile});
  }

  // Whether half of `covered` would still cover `extent`.
  static bool Wasteful(int64_t covered, int64_t extent) { return covered >= 2 * extent; }

  // Sums fill the vector registers, less one for each row's input and one for the weights.
  void AddForCpu() {
    constexpr int kRegisters = 16;
    for (const int vectors : {1, 2, 3, 4, 8}) {
      if (vectors > 1 && int64_t{vectors - 1} * width_ >= problem_.n) continue;
      for (int rows = 1; rows <= std::min<int64_t>(8, problem_.m); ++rows) {
        if (rows > 1 && rows * (vectors + 1) + 1 > kRegisters) break;
        Add({.width_n = width_, .rows = rows, .vectors = vectors, .unroll = problem_.inner_k < 4 ? 3 : 1});
      }
    }
  }

  void AddForGpu(int group_size) {
    const int max_vectors_of_sums = context_.device.Row().vectors_of_sums;
    for (const int rows : {1, 2, 4, 7, 8}) {
      if (Wasteful(rows, problem_.m) || (rows == 7 && problem_.m % rows != 0)) continue;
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
    if (has_dots_) {
      const TileSchedule dot = With(tile, Instruction::kDot, WidestVector(problem_.inner_k, 16));
      AddUnrolled(dot, OperandPath::kDirect, dot.BReads() * (tile.rows + 4 * tile.vectors));
      AddStaged(dot);
      return;
    }
    if (has_half_ && mma_width_k_ == 0) {
      const TileSchedule half = With(tile, Instruction::kHalf, WidestVector(problem_.inner_k, 8));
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
    constexpr int kWordsInFlight = 128;
    tile.path = path;
    const int64_t steps = CeilDiv(problem_.k, tile.StepK());
    if (Wasteful(tile.split_k, steps)) return;
    const auto own_steps = static_cast<int>(std::min<int64_t>(CeilDiv(steps, tile.split_k), 8));
    tile.unroll = context_.device.Row().unrolls_k ? std::clamp(kWordsInFlight / words, 1, own_steps) : 1;
    Add(tile);
  }

  // Staging pays where several work-items want each operand, and local memory is really faster.
  void AddStaged(TileSchedule tile) {
    if (!context_.device.Row().has_fast_local_memory || tile.items_n < 4 || tile.items_m < 2 ||
        problem_.lhs_work > kWindowWork)
      return;
    tile.path = OperandPath::kStaged;
    for (tile.unroll = 1; tile.unroll <= 8; tile.unroll *= 2) {
      const int chunk_steps = tile.unroll * tile.split_k;
      if (Wasteful(chunk_steps, CeilDiv(problem_.k, tile.StepK()))) break;
      if (chunk_steps * tile.ALanes() >= 4 && chunk_steps <= tile.GroupSize() &&
          tile.items_n * tile.vectors <= tile.GroupSize())
        Add(tile);
    }
  }

  const ScheduleContext& context_;
  TileProblem problem_;
  int width_ = 1;
  bool has_dots_ = false;
  bool has_half_ = false;
  // The terms in 16 bytes, if matrix instructions may be used.
  int mma_width_k_ = 0;
  std::vector<Ranked> ranked_;
};

}  // namespace

std::vector<Schedule> TileSchedules(const Stage& stage, const ScheduleContext& context) {
  return TileEnumerator(stage, context).Rank();
}

}  // namespace clfuse
