#pragma once

#include <cstddef>
#include <span>

#include "compiler/ir/types.hpp"

namespace clfuse {

// Floats of either sign below 1, bytes over their whole range, and small wider integers.
void FillSeeded(std::span<std::byte> tensor, ir::DataType type, size_t seed);

// Whether two tensors differ by no more than the order of float sums, or with `fast_math` their precision,
// explains.
bool OutputsAgree(std::span<const std::byte> got, std::span<const std::byte> expected, ir::DataType type,
                  bool fast_math);

}  // namespace clfuse
