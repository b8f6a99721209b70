#pragma once

#include <string>
#include <string_view>

namespace clfuse {

// The statement for one wgmma, which adds the product of 64 by 16 and 16 by `columns` halves to `upper` and
// `lower`. Those point to a work-item's floats of two rows, in the order of mma.sync.
struct WarpgroupProduct {
  int columns = 64;
  std::string_view upper;
  std::string_view lower;
  // Whether the left operand is the words `left[0..3]`, as for mma.sync. Else `left` is a descriptor, as
  // `right` is.
  bool left_in_registers = false;
  // Whether a line of the right operand runs along the columns, and not along the terms.
  bool right_is_transposed = false;

  std::string Text() const;
};

}  // namespace clfuse
