#pragma once

#include <string_view>

#include "ops/builder.hpp"

namespace clfuse::ops {

// NumPy's einsum, with or without an arrow. Operands are multiplied from left to right, and each letter is
// summed as soon as nothing further has it.
Value Einsum(Builder& builder, std::string_view equation, const std::vector<Value>& operands,
             const Type& result);

}  // namespace clfuse::ops
