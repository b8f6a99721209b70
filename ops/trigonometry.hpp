#pragma once

#include "ops/shapes.hpp"

// The circular and hyperbolic functions that the IR lacks, to a few units in the last place.
namespace clfuse::ops {

Expr Atan(const Expr& x);
// The angle of the point (x, y), as std::atan2 gives it.
Expr Atan2(const Expr& y, const Expr& x);
Expr Asin(const Expr& x);
Expr Acos(const Expr& x);
Expr Sinh(const Expr& x);
Expr Cosh(const Expr& x);
Expr Asinh(const Expr& x);
Expr Acosh(const Expr& x);
Expr Atanh(const Expr& x);

}  // namespace clfuse::ops
