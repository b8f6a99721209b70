#include "compiler/schedule/matrix_view.hpp"

#include "compiler/schedule/access.hpp"

namespace clfuse {

MatrixView::MatrixView(const Stage& stage) {
  const auto* attention = std::get_if<Attention>(&stage.core);
  const ir::Contraction product = attention == nullptr
                                      ? std::get<ir::Contraction>(stage.core)
                                      : ir::Contraction{{attention->keys},
                                                        attention->query * attention->key + attention->score,
                                                        attention->key * attention->value};
  const auto add = [&](Role role, int64_t extent) {
    axes_.at(role).variables.push_back(variable_count_++);
    axes_.at(role).extents.push_back(extent);
  };
  for (const int64_t extent : stage.shape) {
    const auto variable = static_cast<int>(variable_count_);
    if (!DependsOn(product.rhs, variable)) {
      add(kM, extent);
    } else {
      add(DependsOn(product.lhs, variable) ? kBatch : kN, extent);
    }
  }
  for (const int64_t extent : product.extents) add(kK, extent);
}

int64_t MatrixView::InnerK() const { return InnerExtent(axes_[kK].extents); }

ir::Index MatrixView::Bind(const ir::Expr& batch, const ir::Expr& m, const ir::Expr& n,
                           const ir::Expr& k) const {
  const std::array positions{batch, m, n, k};
  ir::Index values(variable_count_);
  for (size_t role = 0; role < axes_.size(); ++role) {
    const Axes& axes = axes_.at(role);
    const ir::Index index = Unflatten(positions.at(role), axes.extents);
    for (size_t i = 0; i < index.size(); ++i) values[axes.variables[i]] = index[i];
  }
  return values;
}

}  // namespace clfuse
