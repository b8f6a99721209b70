#include "compiler/passes/stage.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace clfuse {

using ir::Expr;

ir::Index Buffer::Clamped(ir::Index index) const {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const ir::Range range = index[axis]->range;
    if (range.min < 0 || range.max >= shape[axis]) index[axis] = Clamp(index[axis], 0, shape[axis] - 1);
  }
  return index;
}

ir::Shape Stage::Extents() const {
  if (const auto* reduction = std::get_if<ir::Reduction>(&core)) return reduction->extents;
  if (const auto* product = std::get_if<ir::Contraction>(&core)) return product->extents;
  if (const auto* scatter = std::get_if<ir::Scatter>(&core)) return scatter->serial_extents;
  if (const auto* attention = std::get_if<Attention>(&core)) return {attention->keys, attention->depth};
  return {};
}

std::vector<Expr> Stage::CoreExpressions() const {
  if (const auto* reduction = std::get_if<ir::Reduction>(&core)) return {reduction->value};
  if (const auto* product = std::get_if<ir::Contraction>(&core)) return {product->lhs, product->rhs};
  if (const auto* scatter = std::get_if<ir::Scatter>(&core)) return {scatter->target, scatter->guard};
  if (const auto* one = std::get_if<Attention>(&core)) return {one->query, one->key, one->score, one->value};
  return {};
}

std::vector<Expr> Stage::StoredValues() const {
  std::vector<Expr> values;
  values.reserve(stores.size());
  for (const Store& store : stores) values.push_back(store.value);
  return values;
}

std::vector<Expr> Stage::Loads() const {
  std::vector<Expr> roots = CoreExpressions();
  for (const Store& store : stores) roots.push_back(store.value);
  return LoadsOf(roots);
}

void Stage::Rewrite(ir::Rewriter& rewriter) {
  if (auto* reduction = std::get_if<ir::Reduction>(&core)) reduction->value = rewriter(reduction->value);
  if (auto* product = std::get_if<ir::Contraction>(&core)) {
    product->lhs = rewriter(product->lhs);
    product->rhs = rewriter(product->rhs);
  }
  if (auto* scatter = std::get_if<ir::Scatter>(&core)) {
    scatter->target = rewriter(scatter->target);
    scatter->guard = rewriter(scatter->guard);
  }
  if (auto* one = std::get_if<Attention>(&core)) {
    for (Expr* operand : {&one->query, &one->key, &one->score, &one->value}) *operand = rewriter(*operand);
  }
  for (Store& store : stores) {
    store.index = rewriter(store.index);
    store.value = rewriter(store.value);
  }
}

std::vector<Stage> Task::AllStages() const {
  std::vector<Stage> all = prologue;
  all.insert(all.end(), stages.begin(), stages.end());
  return all;
}

std::vector<int> Task::Reads() const {
  std::set<int> buffers;
  for (const std::vector<Stage>* some : {&prologue, &stages}) {
    for (const Stage& stage : *some) {
      for (const Expr& load : stage.Loads()) buffers.insert(TensorOf(load));
    }
  }
  for (const Stage& stage : prologue) {
    for (const Store& store : stage.stores) buffers.erase(store.buffer);
  }
  return {buffers.begin(), buffers.end()};
}

std::vector<int> Task::Writes() const {
  std::set<int> buffers;
  for (const Stage& stage : stages) {
    for (const Store& store : stage.stores) buffers.insert(store.buffer);
  }
  return {buffers.begin(), buffers.end()};
}

std::set<int> GrowingConcats(const std::vector<Stage>& stages) {
  std::map<int, int> writer_counts;
  for (const Stage& stage : stages) {
    for (const Store& store : stage.stores) ++writer_counts[store.buffer];
  }
  std::set<int> copied;
  std::map<int, std::set<const Stage*>> readers;
  for (const Stage& stage : stages) {
    for (const Expr& load : stage.Loads()) readers[TensorOf(load)].insert(&stage);
    for (const Store& store : stage.stores) {
      if (store.value->op == ir::Op::kLoad && writer_counts[store.buffer] > 1)
        copied.insert(TensorOf(store.value));
    }
  }
  std::erase_if(copied, [&](int id) { return writer_counts[id] < 2 || readers[id].size() < 2; });
  return copied;
}

ir::Reduction AsReduction(const Stage& stage) {
  if (const auto* product = std::get_if<ir::Contraction>(&stage.core)) {
    return {ir::Reducer::kSum, product->extents, product->lhs * product->rhs};
  }
  return std::get<ir::Reduction>(stage.core);
}

}  // namespace clfuse
