#pragma once

#include <optional>

#include "compiler/ir/expr.hpp"

namespace clfuse {

// An address that visits [0, ElementCount(shape)) once as the variables run over `shape`, through any reshape
// and permutation of its axes.
class Bijection {
 public:
  static std::optional<Bijection> Of(const ir::Expr& address, const ir::Shape& shape);

  // The variables' values that give `address`.
  ir::Index Invert(const ir::Expr& address) const;

 private:
  // The axes by falling stride, and their extents.
  std::vector<size_t> axes_;
  ir::Shape extents_;
  size_t rank_ = 0;
};

}  // namespace clfuse
