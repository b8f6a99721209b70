#pragma once

#include "ops/builder.hpp"

// Operators that join tensors. Each part is converted to the result's type.
namespace clfuse::ops {

Value Concatenate(Builder& builder, const std::vector<Value>& parts, int64_t axis, const Type& result);
// Along a new axis.
Value Stack(Builder& builder, const std::vector<Value>& parts, int64_t axis, const Type& result);
// Places each part at its origin. They must tile the result.
Value Assemble(Builder& builder, const std::vector<Value>& parts, const std::vector<Shape>& origins,
               const Type& result);

}  // namespace clfuse::ops
