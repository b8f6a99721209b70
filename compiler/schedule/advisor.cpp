#include "compiler/schedule/advisor.hpp"

#include <fmt/core.h>

#include <cmath>

#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// Defines `float NvidiaCorrection(const Features& f)`.
#include "compiler/schedule/advisor_nvidia.inc"

}  // namespace

Features Features::Of(const TileProblem& problem, const TileSchedule& tile, const Setting& setting) {
  const auto number = [](auto value) { return static_cast<float>(value); };
  const float units = number(setting.Units());
  const float groups = number(problem.Groups(tile));
  const int64_t turn_terms = int64_t{tile.StepDepth()} * tile.split;
  const int64_t steps = CeilDiv(problem.depth, turn_terms);
  const float products = number(problem.batches * problem.rows * problem.columns) * number(problem.depth);
  const float covered = std::ceil(groups / units) * units * number(steps * turn_terms) *
                        number(tile.GroupRows() * tile.GroupColumns());
  const DesktopCost cost = DesktopCost::Of(problem, tile, setting);
  return {.share = number(setting.share),
          .rows = number(problem.rows),
          .columns = number(problem.columns),
          .depth = number(problem.depth),
          .inner_depth = number(problem.inner_depth),
          .products_per_unit = products / units,
          .lhs_bytes = number(problem.lhs_bytes),
          .lhs_work = number(problem.lhs_work),
          .epilogue_work = number(problem.epilogue_work),
          .kind = number(tile.kind),
          .read_depth = number(tile.depth),
          .item_rows = number(tile.rows),
          .vectors = number(tile.vectors),
          .items = number(tile.items),
          .bands = number(tile.bands),
          .split = number(tile.split),
          .unroll = number(tile.unroll),
          .group_size = number(tile.GroupSize()),
          .group_rows = number(tile.GroupRows()),
          .group_columns = number(tile.GroupColumns()),
          .item_sums = number(tile.rows * tile.vectors * tile.width),
          .item_steps = number(steps),
          .unrolled_turns = number(steps) / number(tile.unroll),
          .splits_inner_evenly = number(problem.inner_depth % turn_terms == 0),
          .groups_per_unit = groups / units,
          .warps_per_unit = groups / units * number(tile.GroupSize()) / 32,
          .useful_share = products / covered,
          .local_bytes = number(tile.LocalBytes(problem.depth, problem.sum_bytes)),
          .issue_cycles = number(cost.issue),
          .read_cycles = number(cost.read),
          .fetch_cycles = number(cost.fetch),
          .wait_cycles = number(cost.wait),
          .cycles = number(cost.Total())};
}

std::string Features::Describe() const {
  std::string text;
#define CLFUSE_DESCRIBE(name) text += fmt::format("{}" #name "={:.5g}", text.empty() ? "" : " ", name);
  CLFUSE_FEATURES(CLFUSE_DESCRIBE)
#undef CLFUSE_DESCRIBE
  return text;
}

bool AdvisorSpeaksFor(const TileSchedule& tile, const DeviceProfile& device) {
  return device.Row().takes_ptx && tile.kind != TileSchedule::Kind::kDots;
}

float AdvisedCost(const Features& features) { return std::log(features.cycles) + NvidiaCorrection(features); }

}  // namespace clfuse
