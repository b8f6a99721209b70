#include "compiler/schedule/advisor.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// Defines `float NvidiaCorrection(const Features& f)`.
#include "compiler/schedule/advisor_nvidia.inc"

// The feature `kind`. Logs hold these numbers.
int KindNumber(const TileSchedule& tile) {
  constexpr std::array<std::array<int, 6>, 4> kByPathAndInstruction{
      {{0, 3, 2, 7, 9}, {1, 6, 5, 8, 10}, {4}, {-1, 0, 11, 0, 0, 12}}};
  return kByPathAndInstruction.at(static_cast<size_t>(tile.path)).at(static_cast<size_t>(tile.instruction));
}

}  // namespace

Features Features::Of(const TileProblem& problem, const TileSchedule& tile, const ScheduleContext& context) {
  const auto number = [](auto value) { return static_cast<float>(value); };
  const float units = number(context.Units());
  const float groups = number(problem.Groups(tile));
  const int64_t step_k = int64_t{tile.StepK()} * tile.split_k;
  const int64_t steps = CeilDiv(problem.k, step_k);
  const float products = number(problem.batches * problem.m * problem.n) * number(problem.k);
  const float covered =
      std::ceil(groups / units) * units * number(steps * step_k) * number(tile.TileM() * tile.TileN());
  const DesktopCost cost = DesktopCost::Of(problem, tile, context);
  return {.share = number(context.share),
          .rows = number(problem.m),
          .columns = number(problem.n),
          .depth = number(problem.k),
          .inner_depth = number(problem.inner_k),
          .products_per_unit = products / units,
          .lhs_bytes = number(problem.lhs_bytes),
          .lhs_work = number(problem.lhs_work),
          .epilogue_work = number(problem.epilogue_work),
          .kind = number(KindNumber(tile)),
          .read_depth = number(tile.width_k),
          .item_rows = number(tile.rows),
          .vectors = number(tile.vectors),
          .items = number(tile.items_n),
          .bands = number(tile.items_m),
          .split = number(tile.split_k),
          .unroll = number(tile.unroll),
          .group_size = number(tile.GroupSize()),
          .group_rows = number(tile.TileM()),
          .group_columns = number(tile.TileN()),
          .item_sums = number(tile.rows * tile.vectors * tile.width_n),
          .item_steps = number(steps),
          .unrolled_turns = number(steps) / number(tile.unroll),
          .splits_inner_evenly = number(problem.inner_k % step_k == 0),
          .groups_per_unit = groups / units,
          .warps_per_unit = groups / units * number(tile.GroupSize()) / 32,
          .useful_share = products / covered,
          .local_bytes = number(tile.LocalBytes(problem.k, problem.sum_bytes)),
          .issue_cycles = number(cost.issue),
          .read_cycles = number(cost.read),
          .fetch_cycles = number(cost.fetch),
          .wait_cycles = number(cost.wait),
          .cycles = number(cost.Total()),
          .issue_share = number(cost.issue / cost.Total()),
          .read_share = number(cost.read / cost.Total()),
          .fetch_share = number(cost.fetch / cost.Total()),
          .wait_share = number(cost.wait / cost.Total()),
          .reuse = number(tile.TileM() * tile.TileN()) / number(tile.TileM() + tile.TileN()),
          .chunk_steps = number(tile.split_k * tile.unroll)};
}

std::string Features::Describe() const {
  std::string text;
#define CLFUSE_DESCRIBE(name) text += fmt::format("{}" #name "={:.5g}", text.empty() ? "" : " ", name);
  CLFUSE_FEATURES(CLFUSE_DESCRIBE)
#undef CLFUSE_DESCRIBE
  return text;
}

bool AdvisorSpeaksFor(const TileSchedule& tile, const DeviceProfile& device) {
  return device.Row().takes_ptx && tile.instruction != Instruction::kDot &&
         tile.instruction != Instruction::kHalf;
}

float AdvisedCost(const Features& features) { return std::log(features.cycles) + NvidiaCorrection(features); }

}  // namespace clfuse
