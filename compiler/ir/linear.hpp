#pragma once

#include <vector>

#include "compiler/ir/expr.hpp"

namespace clfuse::ir {

// A kInt expression as a weighted sum of terms that are not sums. All index algebra works on this form.
struct Linear {
  struct Term {
    int64_t weight = 1;
    Expr atom;
  };

  std::vector<Term> terms{};
  int64_t constant = 0;

  static Linear Of(const Expr& expr);

  // Adds weight * expr.
  void Add(int64_t weight, const Expr& expr);
  // The weight of `atom`; zero if it is absent.
  int64_t WeightOf(const Expr& atom) const;
  Range Bounds() const;
  // The canonical expression, with digits of one number joined again: x / 8 * 8 + x % 8 becomes x.
  Expr Build() const;
};

// [min, max] if an int holds it, else the range of a value that may have wrapped around.
Range RangeOrWrapped(int64_t min, int64_t max);

}  // namespace clfuse::ir
