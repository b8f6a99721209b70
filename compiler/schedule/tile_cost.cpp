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
    const int chunk = tile.IsStaged() ? tile.unroll : 1;
    steps = static_cast<double>(RoundUp(CeilDiv(problem.k, int64_t{tile.StepK()} * tile.split_k), chunk));
    sums = tile.rows * tile.vectors * tile.width_n;
    lhs_reads = tile.rows;
    products = tile.instruction == Instruction::kMma ? 4 : tile.BReads();
    // Each weight takes about five instructions to decode.
    if (tile.instruction == Instruction::kInner)
      products = tile.width_k * (1 + 5.0 / (tile.IsStaged() ? tile.TileM() : tile.rows));
    rhs_reads = tile.vectors * tile.BReads();
  }
};

double CpuCycles(const TileProblem& problem, const TileSchedule& tile) {
  if (tile.instruction == Instruction::kInner) {
    const ItemLoop loop(problem, tile);
    return loop.steps * std::max((loop.sums * loop.products / tile.width_k + loop.lhs_reads) / 2, 4.0) + 200;
  }
  // Two multiply-adds start each cycle, and each takes four cycles.
  const double products = tile.rows * tile.vectors;
  const double reads = tile.rows * (1 + problem.lhs_work / kLoadWork) / 2 + tile.vectors;
  const double step = std::max({products / 2, reads / 2, (products + reads) / 4, 4.0});
  return static_cast<double>(problem.k) * step + products * problem.epilogue_work + 200;
}

double MobileCycles(const TileProblem& problem, const TileSchedule& tile, double waves,
                    double items_to_hide_loads) {
  constexpr double kLanes = 32;
  const ItemLoop loop(problem, tile);
  const double step =
      loop.sums * loop.products + 8 * (loop.lhs_reads * problem.lhs_work / kLoadWork + loop.rhs_reads);
  const double sharing = tile.split_k > 1 ? loop.sums * 16 + 100 : 0;
  const double item = loop.steps * step + loop.sums * problem.epilogue_work + sharing;
  // Neighbours along the columns read the same rows and adjacent weights.
  const double locality = 1 + 0.02 * std::abs(std::log2(tile.items_n / 4.0));
  return std::max(waves * tile.GroupSize(), items_to_hide_loads) * item / kLanes * locality;
}

double Waves(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context) {
  return std::ceil(static_cast<double>(problem.Groups(tile)) / context.Units());
}

}  // namespace

TileProblem TileProblem::Of(const Stage& stage, const Buffers& buffers) {
  const MatrixView view(stage);
  const auto& product = std::get<ir::Contraction>(stage.core);
  return {.batches = view.Batches(),
          .m = view.M(),
          .n = view.N(),
          .k = view.K(),
          .inner_k = view.InnerK(),
          .lhs_bytes = StoredBytes(product.lhs, buffers),
          .rhs_bytes = StoredBytes(product.rhs, buffers),
          .sum_bytes = static_cast<int64_t>(ir::SizeOf(ir::StorageOf(product.lhs->type))),
          .lhs_work = std::max(WorkOf({product.lhs}), kLoadWork),
          .epilogue_work = WorkOf(stage.StoredValues())};
}

int64_t TileProblem::Groups(const TileSchedule& tile) const {
  return batches * CeilDiv(m, tile.TileM()) * CeilDiv(n, tile.TileN());
}

DesktopCost DesktopCost::Of(const TileProblem& problem, const TileSchedule& tile,
                            const ScheduleContext& context) {
  constexpr double kSubgroup = 32;
  constexpr double kSchedulers = 4;
  constexpr double kLineBytes = 128;
  constexpr double kCacheBytesPerCycle = 100;
  constexpr double kLoadCycles = 600;
  const bool through_local = tile.path != OperandPath::kDirect;
  const bool is_mma = tile.instruction == Instruction::kMma;
  const ItemLoop loop(problem, tile);
  const double waves = Waves(problem, tile, context);
  const double subgroups = std::ceil(tile.GroupSize() / kSubgroup);

  // For each vector of the left operand that a subgroup computes.
  const double lhs_vectors =
      through_local ? loop.lhs_reads * tile.StepK() / tile.width_k / tile.items_n : loop.lhs_reads;
  const double lhs_instructions =
      (problem.lhs_work - kLoadWork) * std::min(tile.width_k, 4) / 2 + (through_local ? 24 : 2);
  const double k_items = std::clamp<double>(kSubgroup / tile.items_n, 1, tile.split_k);
  const double row_lines =
      std::ceil(k_items * tile.width_k * static_cast<double>(problem.lhs_bytes) / kLineBytes);
  const double lhs_lines = is_mma          ? 8
                           : through_local ? 4
                                           : std::max(kSubgroup / tile.items_n / k_items * row_lines, 2.0);
  const double rhs_lines = is_mma ? 4 : std::clamp(tile.items_n * k_items / 8, 2.0, 4.0);

  const double instructions =
      loop.sums * loop.products + loop.rhs_reads + loop.lhs_reads + lhs_vectors * lhs_instructions + 4;
  const double direct_reads = lhs_vectors * lhs_lines * std::max(problem.lhs_work / 6, 1.0) +
                              loop.rhs_reads * rhs_lines + (through_local ? 1.5 * loop.lhs_reads : 0);
  // No two work-items of a subgroup share a fragment. Each is fetched, stored, and then read by several.
  const double fetches = lhs_vectors + loop.rhs_reads * tile.SubgroupM() / tile.items_m;
  const double reads =
      is_mma && through_local ? 4 * (loop.lhs_reads + loop.rhs_reads) + 10 * fetches : direct_reads;
  const auto fetched =
      static_cast<double>(problem.k * (tile.TileM() * problem.lhs_bytes + tile.TileN() * problem.rhs_bytes));

  const double in_flight = tile.IsStaged() ? 1 : tile.unroll;
  const double registers =
      std::min(loop.sums + 2 * in_flight * (loop.lhs_reads + loop.rhs_reads) + 24, 255.0);
  const double resident = std::max(std::floor(65536 / (registers * tile.GroupSize())), 1.0);
  const double fills =
      tile.path == OperandPath::kComputed ? std::ceil(loop.steps * lhs_vectors * problem.lhs_work / 200) : 0;
  const double finish = kLoadCycles + (tile.split_k > 1 ? tile.vectors * (100 + 6 * tile.split_k) : 0);
  const double epilogue = loop.sums * (problem.epilogue_work / tile.split_k + 2);
  return {.issue = std::max(waves * subgroups / kSchedulers, 1.0) * (loop.steps * instructions + epilogue),
          .read = waves * subgroups * loop.steps * reads,
          .fetch = waves * fetched / kCacheBytesPerCycle,
          .wait = std::ceil(waves / resident) *
                  ((fills + std::ceil(loop.steps / tile.unroll / (tile.Ring() - 1))) * kLoadCycles + finish)};
}

double DesktopCost::Total() const {
  constexpr double kStartCycles = 6000;
  return kStartCycles + std::hypot(issue, read, fetch) + wait / 2;
}

double EstimateCycles(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context) {
  const TileModel model = context.device.Row().tile_model;
  if (model == TileModel::kVectorRegisters) return Waves(problem, tile, context) * CpuCycles(problem, tile);
  if (model == TileModel::kSmallCores)
    return MobileCycles(problem, tile, Waves(problem, tile, context),
                        context.device.Row().items_to_hide_loads);
  return DesktopCost::Of(problem, tile, context).Total();
}

}  // namespace clfuse
