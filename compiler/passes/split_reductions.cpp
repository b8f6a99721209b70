#include "compiler/passes/split_reductions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/live_points.hpp"
#include "compiler/schedule/matrix_view.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// A work-group takes at least this many neighbouring results, so that it uses what it fetches.
constexpr double kResultsPerGroup = 8;
// Longer sums lose accuracy, and hold one work-group for too long. rows.cl sums in blocks, and tiles do not.
constexpr int64_t kLongestReduction = 1 << 20;
constexpr int64_t kLongestContraction = 1 << 16;
constexpr int64_t kMostPartials = 1 << 24;

// The pieces that would occupy the device, if that saves more than it costs.
int64_t PiecesToSpread(const Stage& stage, const Machine& machine) {
  const bool tiled = std::holds_alternative<ir::Contraction>(stage.core);
  const double work = WorkOf(stage) / (tiled ? machine.operand_reuse : 1);
  const double busy_units =
      std::max(1.0, static_cast<double>(ir::ElementCount(stage.shape)) / kResultsPerGroup);
  // A tile's second launch must buy more, since its work-items already share each sum.
  if (tiled && work / (machine.work_per_ns * busy_units) - machine.SpreadNs(work) < machine.launch_ns)
    return 1;
  if (work / (machine.work_per_ns * busy_units) - machine.SpreadNs(work) < machine.launch_ns / 4) return 1;
  return std::min(static_cast<int64_t>(machine.units), ir::ElementCount(stage.Extents()) / 64);
}

// On tensor cores, a thin product takes as long as a compute unit needs to fetch its operands. Pieces make
// its tiles larger, so it fetches less. Each is a whole number of 64 terms.
int64_t PiecesToFetchLess(const Stage& stage, const DeviceProfile& device) {
  constexpr int64_t kThinResultsPerUnit = 2048;
  constexpr double kUnitBytesPerNs = 80;
  constexpr double kSecondStageNs = 1500;
  const auto* product = std::get_if<ir::Contraction>(&stage.core);
  if (product == nullptr || product->operands != ir::DataType::kF16 || !device.has_warpgroups) return 1;
  const MatrixView view(stage);
  if (view.Batches() > 1 || view.InnerK() != view.K() || view.M() < 16 ||
      view.M() * view.N() > kThinResultsPerUnit * device.compute_units) {
    return 1;
  }
  const auto ns = [&](int64_t pieces) {
    const double results =
        static_cast<double>(pieces * RoundUp(view.M(), 64) * view.N()) / device.compute_units;
    const double rows = std::max(std::sqrt(results), 64.0);
    const int64_t depth = view.K() / pieces;
    const double fetched = 2 * (rows + std::max(results / rows, 16.0)) * static_cast<double>(depth);
    return pieces == 1 ? fetched / kUnitBytesPerNs
                       : (fetched + 8 * results) / kUnitBytesPerNs + kSecondStageNs;
  };
  int64_t best = 1;
  for (int64_t pieces = 2; pieces <= 4; ++pieces) {
    if (view.K() % (64 * pieces) == 0 && ns(pieces) < ns(best)) best = pieces;
  }
  return best;
}

// The number of pieces to cut the reduction into; 1 leaves it whole.
int64_t PieceCount(const Stage& stage, const DeviceProfile& device) {
  if (stage.IsMap() || stage.StandsAlone() || stage.scan >= 0) return 1;
  const bool tiled = std::holds_alternative<ir::Contraction>(stage.core);
  const int64_t taps = ir::ElementCount(stage.Extents());
  const int64_t longest = tiled ? kLongestContraction : kLongestReduction;
  const int64_t to_shorten =
      taps <= longest ? 1
                      : std::min(CeilDiv(taps, longest / 4), kMostPartials / ir::ElementCount(stage.shape));
  const int64_t wanted = std::max(
      {int64_t{1}, to_shorten, PiecesToSpread(stage, Machine::Of(device)), PiecesToFetchLess(stage, device)});
  // Equal pieces need no guards, and keep their vectors.
  for (int64_t pieces = wanted; pieces * 4 >= wanted; --pieces) {
    if (taps % pieces == 0 && (pieces > 1 || to_shorten <= 1)) return pieces;
    if (pieces == 1) break;
  }
  return wanted;
}

// Whether sizes end a reduction over several axes, as that of an image's mean.
bool HasLiveTaps(const Stage& stage, const Buffers& buffers) {
  const auto* reduction = std::get_if<ir::Reduction>(&stage.core);
  return reduction != nullptr && reduction->extents.size() > 1 &&
         !LiveTaps(reduction->value, IdentityOf(reduction->reducer, reduction->value->type),
                   reduction->extents, stage.shape.size(), buffers)
              .empty();
}

// Returns the stage of partial results, and makes `total` reduce those. The pieces' axis goes before the last
// one, which keeps both the rows and the vectors of `total`.
Stage SplitOffPartials(Stage& total, int64_t pieces, Buffers& buffers) {
  const ir::Reduction whole = AsReduction(total);
  const ir::ValueType type = whole.value->type;
  // Pieces that take the rows in turn all end at the lengths.
  const int64_t in_turn = HasLiveTaps(total, buffers)
                              ? std::gcd(whole.extents[0], std::bit_floor(static_cast<uint32_t>(pieces)))
                              : 1;
  if (in_turn > 1) pieces = in_turn;
  const auto piece_axis = std::max<std::ptrdiff_t>(std::ssize(total.shape) - 1, 0);
  ir::Shape shape = total.shape;
  shape.insert(shape.begin() + piece_axis, pieces);
  const int buffer =
      buffers.Add({.shape = shape,
                   .type = ir::StorageOf(type),
                   .kind = total.prepares ? Buffer::Kind::kPrepared : Buffer::Kind::kAuxiliary});

  const int64_t taps = ir::ElementCount(whole.extents);
  const int64_t length = CeilDiv(taps, pieces);
  const ir::Index at = ir::Variables(shape);
  ir::Index values = at;
  values.erase(values.begin() + piece_axis);
  const Expr tap = *(at.begin() + piece_axis) * length + ir::Variable(static_cast<int>(shape.size()), length);
  for (const Expr& position : Unflatten(Min(tap, taps - 1), whole.extents)) values.push_back(position);
  const auto in_piece = [&](const Expr& term) {
    return Select(tap < taps, Substitute(term, values), IdentityOf(whole.reducer, type));
  };

  Stage partials{.shape = shape,
                 .stores = {{buffer, at, ir::Placeholder(type)}},
                 .layers = total.layers,
                 .prepares = total.prepares};
  if (const auto* product = std::get_if<ir::Contraction>(&total.core)) {
    partials.core =
        ir::Contraction{{length}, in_piece(product->lhs), in_piece(product->rhs), product->operands};
  } else if (in_turn > 1) {
    ir::Shape extents = whole.extents;
    extents[0] /= pieces;
    ir::Index own = ir::Variables(extents, static_cast<int>(shape.size()));
    own[0] = own[0] * pieces + *(at.begin() + piece_axis);
    std::ranges::copy(own, values.begin() + std::ssize(total.shape));
    partials.core = ir::Reduction{whole.reducer, extents, Substitute(whole.value, values)};
  } else {
    partials.core = ir::Reduction{whole.reducer, {length}, in_piece(whole.value)};
  }

  ir::Index piece = ir::Variables(total.shape);
  piece.insert(piece.begin() + piece_axis, ir::Variable(static_cast<int>(total.shape.size()), pieces));
  total.core = ir::Reduction{whole.reducer, {pieces}, buffers.Handle(buffer)(piece)};
  return partials;
}

}  // namespace

void SplitLongReductions(std::vector<Stage>& stages, Buffers& buffers, const DeviceProfile& device) {
  for (Stage& stage : std::exchange(stages, {})) {
    const int64_t pieces = PieceCount(stage, device);
    if (pieces > 1) stages.push_back(SplitOffPartials(stage, pieces, buffers));
    stages.push_back(std::move(stage));
  }
}

}  // namespace clfuse
