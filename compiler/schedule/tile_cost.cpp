#include "compiler/schedule/tile_cost.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/passes/cost.hpp"
#include "compiler/schedule/matrix_view.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

int64_t StoredBytes(const ir::Expr& operand, const Buffers& buffers) {
  const std::vector<ir::Expr> loads = ir::LoadsOf({operand});
  return loads.empty() ? 4 : static_cast<int64_t>(ir::SizeOf(buffers[TensorOf(loads.front())].type));
}

// One work-item's loop, in the terms that all the estimates share.
struct ItemLoop {
  double steps;
  double sums;
  // The instructions that a step spends on each sum.
  double products;
  double lhs_reads;
  double rhs_reads;

  ItemLoop(const TileProblem& problem, const TileSchedule& tile) {
    const int chunk = tile.kind == TileSchedule::Kind::kStaged ? tile.unroll : 1;
    steps =
        static_cast<double>(RoundUp(CeilDiv(problem.depth, int64_t{tile.StepDepth()} * tile.split), chunk));
    sums = tile.rows * tile.vectors * tile.width;
    lhs_reads = tile.rows;
    products = tile.kind == TileSchedule::Kind::kMatrix ? 4
               : tile.kind == TileSchedule::Kind::kDots ? tile.depth / 4
                                                        : tile.depth;
    rhs_reads = tile.vectors * (tile.kind == TileSchedule::Kind::kMatrix ? 2 : products);
  }
};

double CpuCycles(const TileProblem& problem, const TileSchedule& tile) {
  // Two multiply-adds start each cycle, and each takes four cycles.
  const double products = tile.rows * tile.vectors;
  const double reads = tile.rows * problem.lhs_work / kLoadWork + tile.vectors;
  const double step = std::max({products / 2, reads / 2, (products + reads) / 4, 4.0});
  return tile.bands * (static_cast<double>(problem.depth) * step + products * problem.epilogue_work + 20) +
         200;
}

double MobileCycles(const TileProblem& problem, const TileSchedule& tile, double waves) {
  constexpr double kLanes = 32;
  constexpr double kItemsToHideLoads = 256;
  const ItemLoop loop(problem, tile);
  const double step =
      loop.sums * loop.products + 8 * (loop.lhs_reads * problem.lhs_work / kLoadWork + loop.rhs_reads);
  const double sharing = tile.split > 1 ? loop.sums * 16 + 100 : 0;
  const double item = loop.steps * step + loop.sums * problem.epilogue_work + sharing;
  // Neighbours along the columns read the same rows and adjacent weights.
  const double locality = 1 + 0.02 * std::abs(std::log2(tile.items / 4.0));
  return std::max(waves * tile.GroupSize(), kItemsToHideLoads) * item / kLanes * locality;
}

double DesktopCycles(const TileProblem& problem, const TileSchedule& tile, double waves) {
  constexpr double kWarp = 32;
  constexpr double kSchedulers = 4;
  constexpr double kLineBytes = 128;
  constexpr double kCacheBytesPerCycle = 40;
  constexpr double kLoadCycles = 450;
  const bool staged = tile.kind == TileSchedule::Kind::kStaged;
  const bool matrix = tile.kind == TileSchedule::Kind::kMatrix;
  const ItemLoop loop(problem, tile);
  const double warps = std::ceil(tile.GroupSize() / kWarp);

  const double lhs_instructions = (problem.lhs_work - kLoadWork) * loop.products / 2 + 2;

  const double instructions =
      loop.sums * loop.products + loop.rhs_reads +
      loop.lhs_reads * (staged ? 1 + lhs_instructions / tile.items : lhs_instructions) + 4;
  const double slices = std::clamp<double>(kWarp / tile.items, 1, tile.split);
  const double lhs_lines =
      kWarp / tile.items / slices *
      std::ceil(slices * tile.depth * static_cast<double>(problem.lhs_bytes) / kLineBytes);
  const double reads = staged ? 2.5 * (loop.lhs_reads + loop.rhs_reads)
                       : matrix
                           ? 8 * loop.lhs_reads + 4 * loop.rhs_reads
                           : loop.lhs_reads * std::max(lhs_lines, 2.0) * problem.lhs_work / kLoadWork / 2 +
                                 loop.rhs_reads * std::clamp(tile.items * slices / 8, 2.0, 4.0);
  const auto fetched = static_cast<double>(
      problem.depth * (tile.GroupRows() * problem.lhs_bytes + tile.GroupColumns() * problem.rhs_bytes));
  const double issue = std::max(waves * warps / kSchedulers, 1.0) * loop.steps * instructions;
  const double busy =
      std::hypot(issue, waves * warps * loop.steps * reads, waves * fetched / kCacheBytesPerCycle);

  const double registers = std::min(loop.sums + 4 * (loop.lhs_reads + loop.rhs_reads) + 24, 255.0);
  const double resident = std::max(std::floor(65536 / (registers * tile.GroupSize())), 1.0);
  const double finish = tile.split > 1 ? tile.vectors * (kLoadCycles + 12 * tile.split) : kLoadCycles;
  const double waiting =
      std::ceil(waves / resident) * (std::ceil(loop.steps / tile.unroll) * kLoadCycles + finish);
  const double epilogue = waves * warps / kSchedulers * loop.sums * (problem.epilogue_work / tile.split + 2);
  return std::hypot(busy, waiting) + epilogue;
}

}  // namespace

TileProblem TileProblem::Of(const Stage& stage, const Buffers& buffers) {
  const MatrixView view(stage);
  const auto& product = std::get<ir::Contraction>(stage.core);
  return {.batches = view.Batches(),
          .rows = view.Rows(),
          .columns = view.Columns(),
          .depth = view.Depth(),
          .inner_depth = view.InnerDepth(),
          .lhs_bytes = StoredBytes(product.lhs, buffers),
          .rhs_bytes = StoredBytes(product.rhs, buffers),
          .sum_bytes = static_cast<int64_t>(ir::SizeOf(ir::StorageOf(product.lhs->type))),
          .lhs_work = std::max(WorkOf({product.lhs}), kLoadWork),
          .epilogue_work = WorkOf(stage.StoredValues())};
}

int64_t TileProblem::Groups(const TileSchedule& tile) const {
  return batches * CeilDiv(rows, tile.GroupRows()) * CeilDiv(columns, tile.GroupColumns());
}

double EstimateCycles(const TileProblem& problem, const TileSchedule& tile, const Setting& setting) {
  const double units = std::max(setting.device.compute_units * setting.share, 1.0);
  const double waves = std::ceil(static_cast<double>(problem.Groups(tile)) / units);
  if (setting.OnCpu()) return waves * CpuCycles(problem, tile);
  return setting.OnMobile() ? MobileCycles(problem, tile, waves) : DesktopCycles(problem, tile, waves);
}

}  // namespace clfuse
