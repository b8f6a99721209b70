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

using Kind = TileSchedule::Kind;

// Of each skeleton. The rules compare schedules of one skeleton better than they compare skeletons.
constexpr int kMaxCandidatesOfKind = 24;

constexpr int kHalvesInRead = 8;

class TileEnumerator {
 public:
  TileEnumerator(const Stage& stage, const Setting& setting)
      : setting_(setting), problem_(TileProblem::Of(stage, setting.buffers)) {
    const auto columns = static_cast<int>(std::min<int64_t>(problem_.columns, setting.MaxWidth()));
    width_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(columns)));

    const auto& product = std::get<ir::Contraction>(stage.core);
    if (width_ != 4 || problem_.inner_depth % 4 != 0) return;
    has_dots_ = setting.device.dot_product != DotProduct::kNone && ByteOperand::Of(product.lhs) &&
                ByteOperand::Of(product.rhs);
    if (!setting.device.has_matrix_instructions || product.lhs->type != ir::ValueType::kFloat) return;
    const bool halves = product.operands == ir::DataType::kF16 && problem_.inner_depth % kHalvesInRead == 0;
    matrix_depth_ = halves ? kHalvesInRead : setting.fast_math ? 4 : 0;
  }

  std::vector<Schedule> Rank() {
    if (setting_.IsSerial()) {
      AddForCpu();
    } else {
      for (const int group_size : setting_.GroupSizes()) AddForGpu(group_size);
    }
    std::ranges::stable_sort(ranked_, {}, &Ranked::cost);
    std::map<Kind, int> counts;
    std::vector<Ranked> shortlist;
    for (const Ranked& ranked : ranked_) {
      if (++counts[ranked.tile.kind] <= kMaxCandidatesOfKind) shortlist.push_back(ranked);
    }
    if (std::ranges::all_of(shortlist,
                            [&](const Ranked& one) { return AdvisorSpeaksFor(one.tile, setting_.device); })) {
      for (Ranked& ranked : shortlist)
        ranked.cost = AdvisedCost(Features::Of(problem_, ranked.tile, setting_));
      std::ranges::stable_sort(shortlist, {}, &Ranked::cost);
    }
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
    if (static_cast<size_t>(tile.LocalBytes(problem_.depth, problem_.sum_bytes)) >
        setting_.device.local_memory_bytes)
      return;
    ranked_.push_back({EstimateCycles(problem_, tile, setting_), tile});
  }

  // Whether half of `covered` would still cover `extent`.
  static bool Wasteful(int64_t covered, int64_t extent) { return covered >= 2 * extent; }

  // Sums fill the vector registers, less one for each row's input and one for the weights.
  void AddForCpu() {
    constexpr int kRegisters = 16;
    for (const int vectors : {1, 2, 3, 4, 8}) {
      if (vectors > 1 && int64_t{vectors - 1} * width_ >= problem_.columns) continue;
      for (int rows = 1; rows <= std::min<int64_t>(8, problem_.rows); ++rows) {
        if (rows > 1 && rows * (vectors + 1) + 1 > kRegisters) break;
        Add({.width = width_, .rows = rows, .vectors = vectors, .unroll = problem_.inner_depth < 4 ? 3 : 1});
      }
    }
  }

  void AddForGpu(int group_size) {
    const int max_vectors_of_sums = setting_.device.Row().vectors_of_sums;
    for (const int rows : {1, 2, 4, 7, 8}) {
      if (Wasteful(rows, problem_.rows) || (rows == 7 && problem_.rows % rows != 0)) continue;
      for (const int vectors : {1, 2, 4}) {
        if (rows * vectors > max_vectors_of_sums) continue;
        TileSchedule tile{.width = width_, .rows = rows, .vectors = vectors};
        for (; tile.items <= std::min(group_size, 32); tile.items *= 2) {
          if (tile.items * vectors > 1 && Wasteful(tile.GroupColumns(), problem_.columns)) break;
          for (tile.split = 1; tile.split * tile.items <= group_size; tile.split *= 2) {
            tile.bands = group_size / (tile.items * tile.split);
            AddKinds(tile);
          }
        }
      }
    }
  }

  void AddKinds(const TileSchedule& tile) {
    if (matrix_depth_ != 0 && tile.items % 4 == 0 && tile.bands % 8 == 0 && tile.rows % 2 == 0) {
      AddDirect(tile, Kind::kMatrix, matrix_depth_, 4 * tile.rows + 8 * tile.vectors);
    }
    if (tile.vectors > 2) return;
    if (has_dots_) {
      const int depth = WidestVector(problem_.inner_depth, 16);
      AddDirect(tile, Kind::kDots, depth, depth / 4 * (tile.rows + 4 * tile.vectors));
      return;
    }
    const int depth = WidestVector(problem_.inner_depth, 4);
    AddDirect(tile, Kind::kRegisters, depth, depth * (tile.rows + tile.width * tile.vectors));
    // Staging pays where several work-items want each operand, and local memory is really faster.
    const bool lhs_is_dear = problem_.lhs_work > kWindowWork;
    if (!setting_.device.Row().has_fast_local_memory || tile.items < 2 ||
        (matrix_depth_ != 0 && !lhs_is_dear))
      return;
    AddDirect(tile, Kind::kChained, depth, 4 * (tile.rows / 2 + tile.width * tile.vectors));
    if (tile.items >= 4 && tile.bands >= 2 && !lhs_is_dear) AddStaged(tile, depth);
  }

  // `words` is what one step reads into registers.
  void AddDirect(TileSchedule tile, Kind kind, int depth, int words) {
    constexpr int kWordsInFlight = 128;
    tile.kind = kind;
    tile.depth = depth;
    const int64_t steps = CeilDiv(problem_.depth, tile.StepDepth());
    if (Wasteful(tile.split, steps)) return;
    const auto turns = static_cast<int>(std::min<int64_t>(CeilDiv(steps, tile.split), 8));
    tile.unroll = !setting_.device.Row().unrolls_k ? 1 : std::clamp(kWordsInFlight / words, 1, turns);
    Add(tile);
  }

  void AddStaged(TileSchedule tile, int depth) {
    tile.kind = Kind::kStaged;
    tile.depth = depth;
    for (tile.unroll = 1; tile.unroll <= 8; tile.unroll *= 2) {
      const int chunk_steps = tile.unroll * tile.split;
      if (Wasteful(chunk_steps, problem_.depth / depth)) break;
      if (chunk_steps >= 4 && chunk_steps <= tile.GroupSize() &&
          tile.items * tile.vectors <= tile.GroupSize())
        Add(tile);
    }
  }

  const Setting& setting_;
  TileProblem problem_;
  int width_ = 1;
  bool has_dots_ = false;
  // The terms in 16 bytes, if matrix instructions may be used.
  int matrix_depth_ = 0;
  std::vector<Ranked> ranked_;
};

}  // namespace

std::vector<Schedule> TileSchedules(const Stage& stage, const Setting& setting) {
  return TileEnumerator(stage, setting).Rank();
}

}  // namespace clfuse
