#include "compiler/schedule/matrix_view.hpp"

#include "compiler/schedule/access.hpp"

namespace clfuse {

MatrixView::MatrixView(const Stage& stage) {
  const auto& product = std::get<ir::Contraction>(stage.core);
  const auto add = [&](Role role, int64_t extent) {
    groups_.at(role).variables.push_back(variable_count_++);
    groups_.at(role).extents.push_back(extent);
  };
  for (const int64_t extent : stage.shape) {
    const auto variable = static_cast<int>(variable_count_);
    if (!DependsOn(product.rhs, variable)) {
      add(kRow, extent);
    } else {
      add(DependsOn(product.lhs, variable) ? kBatch : kColumn, extent);
    }
  }
  for (const int64_t extent : product.extents) add(kDepth, extent);
}

int64_t MatrixView::InnerDepth() const { return InnerExtent(groups_[kDepth].extents); }

ir::Index MatrixView::Bind(const ir::Expr& batch, const ir::Expr& row, const ir::Expr& column,
                           const ir::Expr& term) const {
  const std::array positions{batch, row, column, term};
  ir::Index values(variable_count_);
  for (size_t role = 0; role < groups_.size(); ++role) {
    const Group& group = groups_.at(role);
    const ir::Index digits = Unflatten(positions.at(role), group.extents);
    for (size_t i = 0; i < digits.size(); ++i) values[group.variables[i]] = digits[i];
  }
  return values;
}

}  // namespace clfuse
