#pragma once

#include "ops/builder.hpp"

namespace clfuse::ops {

// The same bytes, least significant first, as float32 or as integers of at least 8 bits. Narrower elements
// get a last axis for the parts of each old one, and wider ones use up such an axis.
Value Bitcast(Builder& builder, const Value& x, Element result);

}  // namespace clfuse::ops
