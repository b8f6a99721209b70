#pragma once

#include "ops/window.hpp"

namespace clfuse::ops {

// Combines the scalar `initial` with the elements of each window. The window has every axis of `x`, and no
// padding. On booleans, the least is "all" and the greatest "any".
Value ReduceWindows(Builder& builder, ir::Reducer reducer, const Value& x, const Value& initial,
                    const Window& window);

}  // namespace clfuse::ops
