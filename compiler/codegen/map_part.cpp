#include <algorithm>

#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/live_range.hpp"
#include "compiler/codegen/parts.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/ir/linear.hpp"
#include "compiler/kernels/map.cl.hpp"
#include "compiler/kernels/scatter.cl.hpp"
#include "compiler/schedule/row_layout.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

// `needed` of the `units` are live.
KernelPart ForEachUnit(int64_t units, const ir::Expr& needed, const MapSchedule& schedule,
                       std::string statements, LiveText& live, KernelWriter& writer) {
  Blanks blanks;
  blanks.Set("REPEATS", schedule.repeats)
      .Set("GROUP_SIZE", schedule.group_size)
      .Set("UNITS", IntegerValue(needed) ? writer.Size(units) : live(needed));
  blanks.Set("compute_and_store", std::move(statements));
  const int64_t per_group = int64_t{schedule.repeats} * schedule.group_size;
  return live.Finish(blanks.Fill(kernels::kMap), CeilDiv(units, per_group), CeilDiv(needed, per_group));
}

// An integer window is one sum of products, which would all be alive at once. This adds them one by one.
std::optional<ir::Expr> ChainProducts(const ir::Expr& expr) {
  const auto is_product = [](const ir::Linear::Term& term) {
    return term.weight == 1 && term.atom->op == ir::Op::kMul;
  };
  if (expr->op != ir::Op::kSum) return std::nullopt;
  const ir::Linear sum = ir::Linear::Of(expr);
  if (std::ranges::count_if(sum.terms, is_product) < 4) return std::nullopt;
  ir::Linear rest = sum;
  std::erase_if(rest.terms, is_product);
  ir::Expr chain = rest.Build();
  for (const ir::Linear::Term& term : sum.terms) {
    if (is_product(term))
      chain = Apply(ir::Op::kMultiplyAdd, ir::ValueType::kInt,
                    {term.atom->operands[0], term.atom->operands[1], chain});
  }
  return chain;
}

// Takes each tap of a window for all of a work-item's points at once, so that its weight is soon dead.
void Interleave(const ir::Expr& value, std::vector<ir::Rewriter>& binders, Emitter& emitter,
                std::set<Digest>& done) {
  if (!done.insert(value->digest).second) return;
  const bool accumulates = value->op == ir::Op::kMultiplyAdd;
  if (accumulates) Interleave(value->operands[2], binders, emitter, done);
  for (const ir::Expr& operand : value->operands) Interleave(operand, binders, emitter, done);
  if (!accumulates) return;
  for (ir::Rewriter& binder : binders) emitter.Evaluate(binder(value));
}

}  // namespace

KernelPart GenerateMap(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer) {
  const size_t tiled_axis = stage.shape.size() - 2;
  ir::Shape tiles = stage.shape;
  if (schedule.tile > 1) tiles[tiled_axis] = CeilDiv(tiles[tiled_axis], schedule.tile);
  const int64_t units = ir::ElementCount(tiles) / schedule.width;
  ir::Index lengths = stage.lengths;
  if (schedule.tile > 1 && !lengths.empty())
    lengths[tiled_axis] = CeilDiv(lengths[tiled_axis], schedule.tile);
  const LiveRange range(tiles, lengths, schedule.width);
  LiveText live(writer);

  writer.ForgetVariables();
  const ir::Index corner = Unflatten(
      writer.Declare(live.Place(range, "unit"), units) * schedule.width + Lane(schedule.width), tiles);
  std::vector<ir::Rewriter> binders;
  std::vector<ir::Expr> guards;
  for (int offset = 0; offset < schedule.tile; ++offset) {
    ir::Index at = corner;
    if (schedule.tile > 1) at[tiled_axis] = corner[tiled_axis] * schedule.tile + offset;
    guards.push_back(schedule.tile > 1 ? at[tiled_axis] < stage.shape[tiled_axis] : ir::BoolLiteral(true));
    binders.emplace_back(at);
  }

  Emitter emitter(writer, schedule.width);
  std::vector<Store> stores = stage.stores;
  if (!writer.Device().Row().compiler_optimizes) {
    ir::Rewriter chainer(ChainProducts);
    std::set<Digest> done;
    for (Store& store : stores) Interleave(store.value = chainer(store.value), binders, emitter, done);
  }
  for (size_t i = 0; i < binders.size(); ++i) {
    for (const Store& store : stores)
      emitter.Write({store.buffer, binders[i](store.index), binders[i](store.value)}, guards[i]);
  }
  return ForEachUnit(units, range.Count(), schedule, emitter.Text(), live, writer);
}

KernelPart GenerateScatter(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer) {
  const int64_t units = ir::ElementCount(stage.shape);
  const int64_t updates = ir::ElementCount(stage.Extents());
  writer.ForgetVariables();
  const ir::Expr unit = writer.Declare("unit", units);
  ir::Rewriter binder(BindUnit(stage, unit, 1, writer.Declare("update", updates), 1));
  const Store& store = stage.stores.front();
  Emitter emitter(writer, 1);
  emitter.Write({store.buffer, binder(store.index), binder(store.value)},
                binder(std::get<ir::Scatter>(stage.core).guard));
  LiveText live(writer);
  return ForEachUnit(units, units, schedule,
                     Blanks().Set("UPDATES", updates).Set("update", emitter.Text()).Fill(kernels::kScatter),
                     live, writer);
}

}  // namespace clfuse
