#include "compiler/schedule/tile_candidates.hpp"

#include <algorithm>
#include <bit>

#include "compiler/schedule/access.hpp"
#include "compiler/schedule/tile_cost.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using Kind = TileSchedule::Kind;

constexpr size_t kMaxTileCandidates = 160;

class TileEnumerator {
 public:
  TileEnumerator(const Stage& stage, const Setting& setting)
      : setting_(setting), problem_(TileProblem::Of(stage, setting.buffers)) {
    const auto columns = static_cast<int>(std::min<int64_t>(problem_.columns, setting.MaxWidth()));
    width_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(columns)));
  }

  std::vector<Schedule> Rank() {
    if (setting_.OnCpu()) {
      AddForCpu();
    } else {
      for (const int group_size : setting_.GroupSizes()) AddForGpu(group_size);
    }
    const auto end =
        ranked_.begin() + static_cast<std::ptrdiff_t>(std::min(ranked_.size(), kMaxTileCandidates));
    std::ranges::stable_sort(ranked_, {}, &Ranked::cycles);
    std::vector<Schedule> schedules;
    std::transform(ranked_.begin(), end, std::back_inserter(schedules),
                   [](const Ranked& one) { return one.tile; });
    return schedules;
  }

 private:
  struct Ranked {
    double cycles;
    TileSchedule tile;
  };

  void Add(const TileSchedule& tile) {
    if (static_cast<size_t>(tile.LocalBytes(problem_.sum_bytes)) > setting_.device.local_memory_bytes) return;
    ranked_.push_back({EstimateCycles(problem_, tile, setting_), tile});
  }

  // Whether half of `covered` would still cover `extent`.
  static bool Wasteful(int64_t covered, int64_t extent) { return covered >= 2 * extent; }

  // Sums fill the vector registers, less those of one row of weights and one broadcast input.
  void AddForCpu() {
    constexpr int kRegisters = 16;
    for (const int vectors : {1, 2, 3, 4, 8}) {
      if (vectors > 1 && int64_t{vectors - 1} * width_ >= problem_.columns) continue;
      for (int rows = 1; rows <= std::min<int64_t>(8, problem_.rows); ++rows) {
        if (rows > 1 && (rows + 1) * vectors + 1 > kRegisters) break;
        Add({.width = width_, .rows = rows, .vectors = vectors, .unroll = problem_.inner_depth < 4 ? 3 : 1});
      }
    }
  }

  void AddForGpu(int group_size) {
    TileSchedule tile{.width = width_, .depth = WidestVector(problem_.inner_depth, 4)};
    const int max_vectors_of_sums = setting_.OnMobile() ? 4 : 16;
    for (const int rows : {1, 2, 4, 7, 8}) {
      for (const int vectors : {1, 2}) {
        tile.rows = rows;
        tile.vectors = vectors;
        if (Wasteful(rows, problem_.rows) || rows * vectors > max_vectors_of_sums) continue;
        if (rows == 7 && problem_.rows % rows != 0) continue;
        for (tile.items = 1; tile.items <= std::min(group_size, 32); tile.items *= 2) {
          if (tile.items * vectors > 1 && Wasteful(tile.GroupColumns(), problem_.columns)) break;
          AddSplits(tile, group_size);
        }
      }
    }
  }

  void AddSplits(TileSchedule tile, int group_size) {
    const int64_t steps = problem_.depth / tile.depth;
    for (tile.split = 1; tile.split * tile.items <= group_size && !Wasteful(tile.split, steps);
         tile.split *= 2) {
      tile.bands = group_size / (tile.items * tile.split);
      const auto rounds = static_cast<int>(std::min<int64_t>(CeilDiv(steps, tile.split), 8));
      const int read_words = tile.depth * (tile.rows + tile.vectors * tile.width);
      tile.kind = Kind::kRegisters;
      tile.unroll = setting_.OnMobile() ? 1 : std::clamp(128 / read_words, 1, rounds);
      Add(tile);

      // Staging pays where several work-items want each operand, and local memory is really faster.
      if (setting_.OnMobile() || tile.items < 4 || tile.bands < 2 || tile.rows < 2) continue;
      tile.kind = Kind::kStaged;
      for (tile.unroll = 1; tile.unroll <= 8 && !Wasteful(tile.unroll, rounds); tile.unroll *= 2) {
        if (tile.unroll * tile.split >= 4) Add(tile);
      }
    }
  }

  const Setting& setting_;
  TileProblem problem_;
  int width_ = 1;
  std::vector<Ranked> ranked_;
};

}  // namespace

std::vector<Schedule> TileSchedules(const Stage& stage, const Setting& setting) {
  return TileEnumerator(stage, setting).Rank();
}

}  // namespace clfuse
