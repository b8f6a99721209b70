#include "layer_support/window.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace clfuse::lowering {

int64_t WindowAxis::Travel(int64_t input_extent) const {
  const int64_t padded = input_extent + pad_before + pad_after;
  Require(std::min({size, stride, dilation}) >= 1 && std::max({size, stride, dilation}) < ir::kMaxElements,
          "a window has size {}, stride {} and dilation {}, not each from 1 to {}", size, stride, dilation,
          ir::kMaxElements - 1);
  Require(padded <= ir::kMaxElements, "the padding {} and {} makes input 0 too large", pad_before, pad_after);
  const int64_t span = (size - 1) * dilation + 1;
  Require(span <= padded, "a window spans {} elements of input 0, which has {} with its padding", span,
          padded);
  return padded - span;
}

Shape WindowExtents(const Window& window) {
  Shape extents;
  for (const WindowAxis& axis : window) extents.push_back(axis.size);
  return extents;
}

Index WindowSource(const Window& window, const Index& at, const Index& tap, const Expr& channel) {
  Index source = {at[0]};
  for (size_t axis = 0; axis < window.size(); ++axis)
    source.push_back(window[axis].Source(at[axis + 1], tap[axis]));
  source.push_back(channel);
  return source;
}

}  // namespace clfuse::lowering
