#include "compiler/schedule/access.hpp"

#include <algorithm>

#include "compiler/ir/linear.hpp"

namespace clfuse {

Access Access::Of(const ir::Expr& address, int width) {
  if (width == 1 || !DependsOn(address, ir::kLaneVariable)) return {Kind::kUniform, address};
  const ir::Expr first = address - Lane(width);
  if (DependsOn(first, ir::kLaneVariable)) return {Kind::kScattered, address};
  const ir::Linear sum = ir::Linear::Of(first);
  const bool aligned = sum.constant % width == 0 && std::ranges::all_of(sum.terms, [&](const auto& term) {
                         return term.weight % width == 0;
                       });
  return {Kind::kContiguous, first, aligned};
}

bool Vectorizes(const std::vector<ir::Expr>& roots, const ir::Index& values, const Buffers& buffers,
                int width) {
  ir::Rewriter binder(values);
  bool contiguous = false;
  for (const ir::Expr& load : LoadsOf(roots)) {
    const Access::Kind kind = Access::Of(buffers.AddressOf(binder(load)), width).kind;
    if (kind == Access::Kind::kScattered) return false;
    contiguous = contiguous || kind == Access::Kind::kContiguous;
  }
  return contiguous;
}

std::pair<ir::Expr, ir::Expr> Unguarded(const ir::Expr& value) {
  if (value->op != ir::Op::kSelect || !Same(value->operands[2], 0.0F)) return {ir::BoolLiteral(true), value};
  const auto [condition, rest] = Unguarded(value->operands[1]);
  return {value->operands[0] && condition, rest};
}

int64_t InnerExtent(const ir::Shape& shape) {
  const auto inner = std::find_if(shape.rbegin(), shape.rend(), [](int64_t extent) { return extent > 1; });
  return inner == shape.rend() ? 1 : *inner;
}

int WidestVector(int64_t extent, int limit) {
  int width = 1;
  while (width * 2 <= limit && extent % (int64_t{width} * 2) == 0) width *= 2;
  return width;
}

}  // namespace clfuse
