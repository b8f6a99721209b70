#include "compiler/passes/split_reductions.hpp"

#include <algorithm>
#include <utility>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// A work-group takes at least this many neighbouring results, so that it uses what it fetches.
constexpr double kResultsPerGroup = 8;

// The number of equal pieces to cut the reduction into; 1 leaves it whole.
int64_t PieceCount(const Stage& stage, const Machine& machine) {
  if (!std::holds_alternative<ir::Reduction>(stage.core) || stage.scan >= 0) return 1;
  const double work = WorkOf(stage);
  const double busy_units =
      std::max(1.0, static_cast<double>(ir::ElementCount(stage.shape)) / kResultsPerGroup);
  if (work / (machine.work_per_ns * busy_units) - machine.SpreadNs(work) < machine.launch_ns / 4) return 1;

  const int64_t taps = ir::ElementCount(stage.Extents());
  auto pieces = std::min(static_cast<int64_t>(machine.units), taps / 64);
  while (pieces > 1 && taps % pieces != 0) --pieces;
  return std::max<int64_t>(pieces, 1);
}

// Returns the stage of partial results, and makes `total` reduce those. The pieces' axis goes before the last
// one, which keeps both the rows and the vectors of `total`.
Stage SplitOffPartials(Stage& total, int64_t pieces, Buffers& buffers) {
  auto& reduction = std::get<ir::Reduction>(total.core);
  const auto piece_axis = std::max<std::ptrdiff_t>(std::ssize(total.shape) - 1, 0);
  ir::Shape shape = total.shape;
  shape.insert(shape.begin() + piece_axis, pieces);
  const int buffer =
      buffers.Add({.shape = shape,
                   .type = ir::StorageOf(reduction.value->type),
                   .kind = total.prepares ? Buffer::Kind::kPrepared : Buffer::Kind::kAuxiliary});

  const int64_t length = ir::ElementCount(reduction.extents) / pieces;
  const ir::Index at = ir::Variables(shape);
  ir::Index values = at;
  values.erase(values.begin() + piece_axis);
  const Expr tap = *(at.begin() + piece_axis) * length + ir::Variable(static_cast<int>(shape.size()), length);
  for (const Expr& position : Unflatten(tap, reduction.extents)) values.push_back(position);
  Stage partials{.shape = shape,
                 .core = ir::Reduction{reduction.reducer, {length}, Substitute(reduction.value, values)},
                 .stores = {{buffer, at, ir::Placeholder(reduction.value->type)}},
                 .layers = total.layers,
                 .prepares = total.prepares};

  ir::Index piece = ir::Variables(total.shape);
  piece.insert(piece.begin() + piece_axis, ir::Variable(static_cast<int>(total.shape.size()), pieces));
  reduction.extents = {pieces};
  reduction.value = buffers.Handle(buffer)(piece);
  return partials;
}

}  // namespace

void SplitLongReductions(std::vector<Stage>& stages, Buffers& buffers, const DeviceProfile& device) {
  const Machine machine = Machine::Of(device);
  for (Stage& stage : std::exchange(stages, {})) {
    const int64_t pieces = PieceCount(stage, machine);
    if (pieces > 1) stages.push_back(SplitOffPartials(stage, pieces, buffers));
    stages.push_back(std::move(stage));
  }
}

}  // namespace clfuse
