#include "compiler/ir/rewrite.hpp"

#include <algorithm>
#include <unordered_set>

#include "compiler/ir/linear.hpp"

namespace clfuse::ir {
namespace {

void VisitNew(const Expr& expr, std::unordered_set<Digest, DigestHasher>& seen,
              const std::function<void(const Expr&)>& visit) {
  if (!seen.insert(expr->digest).second) return;
  for (const Expr& operand : expr->operands) VisitNew(operand, seen, visit);
  visit(expr);
}

Expr WithOperands(const Expr& expr, Index operands) {
  if (std::ranges::equal(operands, expr->operands, Same)) return expr;
  switch (expr->op) {
    case Op::kLoad: {
      Node load = *expr;
      load.operands = std::move(operands);
      load.variables = 0;
      return Expr(std::move(load));
    }
    case Op::kSum: {
      Linear sum{.constant = expr->number};
      for (size_t i = 0; i < operands.size(); ++i) sum.Add(expr->weights[i], operands[i]);
      return sum.Build();
    }
    case Op::kFloorDiv:
      return FloorDiv(operands[0], expr->number);
    case Op::kFloorMod:
      return FloorMod(operands[0], expr->number);
    default:
      return Apply(expr->op, expr->type, std::move(operands));
  }
}

}  // namespace

void Visit(const std::vector<Expr>& roots, const std::function<void(const Expr&)>& visit) {
  std::unordered_set<Digest, DigestHasher> seen;
  for (const Expr& root : roots) VisitNew(root, seen, visit);
}

std::vector<Expr> LoadsOf(const std::vector<Expr>& roots) {
  std::vector<Expr> loads;
  Visit(roots, [&](const Expr& expr) {
    if (expr->op == Op::kLoad) loads.push_back(expr);
  });
  return loads;
}

Expr Rewriter::operator()(const Expr& expr) {
  if (expr->op == Op::kLiteral) return expr;
  if (expr->op == Op::kVariable && static_cast<size_t>(expr->number) < values_.size()) {
    return values_[static_cast<size_t>(expr->number)];
  }
  if (const auto found = done_.find(expr->digest); found != done_.end()) return found->second;
  Expr result = WithOperands(expr, (*this)(expr->operands));
  // A node that simplified to one of its operands has had its turn.
  if (rule_ && result->op == expr->op) result = rule_(result).value_or(result);
  done_.emplace(expr->digest, result);
  return result;
}

Index Rewriter::operator()(const Index& index) {
  Index rewritten;
  rewritten.reserve(index.size());
  for (const Expr& position : index) rewritten.push_back((*this)(position));
  return rewritten;
}

}  // namespace clfuse::ir
