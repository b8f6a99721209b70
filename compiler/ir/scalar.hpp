#pragma once

#include <span>

#include "compiler/ir/expr.hpp"

// Values on the host: what each operation and each storage type means.
namespace clfuse::ir {

// `real` holds a kFloat, and `integer` the other types.
struct Scalar {
  int64_t integer = 0;
  float real = 0;
};

Scalar ReadElement(const void* elements, DataType type, int64_t position);
// Not for packed types. An integer keeps its low bits.
void WriteElement(void* elements, DataType type, int64_t position, Scalar value);

// The value of any node but a variable, a placeholder or a load.
Scalar Compute(const Node& node, std::span<const Scalar> operands);

}  // namespace clfuse::ir
