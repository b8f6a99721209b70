#pragma once

#include <optional>

#include "compiler/passes/stage.hpp"

namespace clfuse {

// An integer operand of the form byte - zero_point.
struct ByteOperand {
  ir::Expr byte;
  // The same everywhere, and a value that `byte` could have.
  ir::Expr zero_point;
  // kU8 or kS8
  ir::DataType type = ir::DataType::kS8;

  static std::optional<ByteOperand> Of(const ir::Expr& operand);
};

// If a contraction's right operand is decoded from integers that lie along K: the most adjacent terms, up to
// `limit`, that can be read as one vector with one scale. Else 0.
int DecodedTerms(const Stage& stage, const Buffers& buffers, int limit);

}  // namespace clfuse
