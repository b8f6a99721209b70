#include "compiler/capacity/sizes.hpp"

#include "compiler/ir/scalar.hpp"

namespace clfuse {

int64_t EvaluateSize(const ir::Expr& expr, std::span<const int32_t> sizes) {
  if (expr->op == ir::Op::kLiteral) return expr->number;
  if (expr->op == ir::Op::kLoad) return sizes[static_cast<size_t>(expr->operands[0]->number)];
  std::vector<ir::Scalar> operands;
  operands.reserve(expr->operands.size());
  for (const ir::Expr& operand : expr->operands) operands.push_back({EvaluateSize(operand, sizes)});
  return Compute(*expr, operands).integer;
}

}  // namespace clfuse
