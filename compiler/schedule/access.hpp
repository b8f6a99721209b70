#pragma once

#include <vector>

#include "compiler/passes/stage.hpp"

namespace clfuse {

inline ir::Expr Lane(int width) { return ir::Variable(ir::kLaneVariable, width); }

// How the lanes of a vector meet memory.
struct Access {
  enum class Kind : uint8_t { kUniform, kContiguous, kScattered };

  Kind kind = Kind::kUniform;
  // Of the first lane; of every lane if they are scattered.
  ir::Expr address;
  // Whether a contiguous access starts on a multiple of the width.
  bool aligned = false;

  static Access Of(const ir::Expr& address, int width);
};

// Whether no load of `roots` is scattered and one is contiguous, once the variables take `values`.
bool Vectorizes(const std::vector<ir::Expr>& roots, const ir::Index& values, const Buffers& buffers,
                int width);

// Splits a value that is zero outside some condition, such as a padded tensor's, into the condition and the
// rest.
std::pair<ir::Expr, ir::Expr> Unguarded(const ir::Expr& value);

// The last extent above 1, or 1.
int64_t InnerExtent(const ir::Shape& shape);

// The largest power of two that divides `extent`, up to `limit`.
int WidestVector(int64_t extent, int limit);

}  // namespace clfuse
