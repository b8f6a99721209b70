#include "compiler/passes/live_points.hpp"

#include <algorithm>

#include "compiler/ir/linear.hpp"

namespace clfuse {
namespace {

// Lowers the lengths of variables `first`, ... to what `position < limit` leaves of them.
void KeepBelow(const ir::Expr& position, const ir::Expr& limit, size_t first, const ir::Shape& extents,
               ir::Index& lengths) {
  if (IntegerValue(limit) || !position->range.IsBounded()) return;
  for (const auto& [weight, atom] : ir::Linear::Of(position).terms) {
    const size_t axis = static_cast<size_t>(atom->number) - first;
    if (atom->op != ir::Op::kVariable || weight <= 0 || axis >= extents.size()) continue;
    // The variable starts at zero, so the least position is that of the other terms.
    const ir::Expr count = FloorDiv(limit - position->range.min + (weight - 1), weight);
    lengths[axis] = Min(lengths[axis], Max(count, 1));
  }
}

ir::Index UnlessWhole(ir::Index lengths) {
  const auto is_literal = [](const ir::Expr& length) { return length->op == ir::Op::kLiteral; };
  return std::ranges::all_of(lengths, is_literal) ? ir::Index() : std::move(lengths);
}

ir::Index LengthsOf(const Stage& stage, const Buffers& buffers) {
  ir::Index lengths;
  for (const Store& store : stage.stores) {
    const ir::Index& limits = buffers[store.buffer].lengths;
    ir::Index own(stage.shape.begin(), stage.shape.end());
    for (size_t axis = 0; axis < limits.size(); ++axis)
      KeepBelow(store.index[axis], limits[axis], 0, stage.shape, own);
    for (size_t axis = 0; axis < lengths.size(); ++axis) own[axis] = Max(own[axis], lengths[axis]);
    lengths = std::move(own);
  }
  return UnlessWhole(std::move(lengths));
}

// All tensors of a scan have its steps as their second axis.
std::optional<ir::Expr> LiveStepsOf(const Task& task, const Buffers& buffers) {
  for (const Stage& stage : task.stages) {
    for (const Store& store : stage.stores) {
      const ir::Index& limits = buffers[store.buffer].lengths;
      if (limits.size() > 1 && Same(store.index[1], ir::Variable(kStepVariable, task.steps)))
        return limits[1];
    }
  }
  return std::nullopt;
}

}  // namespace

void FindLivePoints(std::vector<Task>& tasks, const Buffers& buffers) {
  for (Task& task : tasks) {
    for (Stage& stage : task.stages) stage.lengths = LengthsOf(stage, buffers);
    if (task.steps > 1) task.live_steps = LiveStepsOf(task, buffers);
  }
}

ir::Index LiveTaps(const ir::Expr& term, const ir::Expr& identity, const ir::Shape& extents, size_t first,
                   const Buffers& buffers) {
  ir::Index lengths(extents.begin(), extents.end());
  std::vector<ir::Expr> conditions;
  for (const ir::Node* node = &*term; node->op == ir::Op::kSelect && Same(node->operands[2], identity);
       node = &*node->operands[1]) {
    conditions.push_back(node->operands[0]);
  }
  while (!conditions.empty()) {
    const ir::Expr condition = conditions.back();
    conditions.pop_back();
    const ir::Index& sides = condition->operands;
    if (condition->op == ir::Op::kAnd) conditions.insert(conditions.end(), sides.begin(), sides.end());
    if (condition->op == ir::Op::kLess && sides[0]->type == ir::ValueType::kInt && sides[1]->variables == 0 &&
        sides[1]->range.IsBounded() && DataLoadsOf(sides[1], buffers).empty()) {
      KeepBelow(sides[0], sides[1], first, extents, lengths);
    }
  }
  return UnlessWhole(std::move(lengths));
}

std::vector<ir::Expr> DataLoadsOf(const ir::Expr& expr, const Buffers& buffers) {
  std::vector<ir::Expr> loads = ir::LoadsOf({expr});
  std::erase_if(loads, [&](const ir::Expr& load) {
    return buffers[TensorOf(load)].holds_sizes && IntegerValue(load->operands[0]);
  });
  return loads;
}

}  // namespace clfuse
