#include "compiler/passes/bijection.hpp"

#include <algorithm>

#include "compiler/ir/linear.hpp"

namespace clfuse {

std::optional<Bijection> Bijection::Of(const ir::Expr& address, const ir::Shape& shape) {
  ir::Linear sum = ir::Linear::Of(address);
  std::ranges::sort(sum.terms, {}, &ir::Linear::Term::weight);
  Bijection bijection;
  bijection.rank_ = shape.size();
  int64_t stride = 1;
  for (const auto& [weight, atom] : sum.terms) {
    const auto axis = static_cast<size_t>(atom->number);
    if (atom->op != ir::Op::kVariable || axis >= shape.size() || weight != stride) return std::nullopt;
    bijection.axes_.insert(bijection.axes_.begin(), axis);
    bijection.extents_.insert(bijection.extents_.begin(), shape[axis]);
    stride *= shape[axis];
  }
  if (sum.constant != 0 || stride != ir::ElementCount(shape)) return std::nullopt;
  return bijection;
}

ir::Index Bijection::Invert(const ir::Expr& address) const {
  const ir::Index digits = Unflatten(address, extents_);
  ir::Index values(rank_);
  for (size_t i = 0; i < axes_.size(); ++i) values[axes_[i]] = digits[i];
  return values;
}

}  // namespace clfuse
