#pragma once

#include "compiler/ir/expr.hpp"

namespace clfuse::ir {

// As C's powf, and exact on every driver where a float holds the result. A literal exponent is much cheaper.
Expr Pow(const Expr& base, const Expr& exponent);

}  // namespace clfuse::ir
