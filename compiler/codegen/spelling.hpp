#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/expr.hpp"

// How OpenCL C spells types, literals and single operations.
namespace clfuse {

// "4" for a width of 4, and nothing for a width of 1.
std::string Suffix(int width);
// "float4", or "float" for a width of 1.
std::string TypeName(ir::ValueType type, int width);

std::string LiteralText(const ir::Node& node);
// The formula of an operation that needs no thought, with its operands as {0}, {1} and {2}.
std::string_view Pattern(ir::Op op);

}  // namespace clfuse
