#pragma once

#include <vector>

#include "layer_support/tensors.hpp"

namespace clfuse::lowering {

// How a window slides along one spatial axis.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  // How far the window can travel over a padded input. Throws Unsupported if it does not fit or makes no
  // sense.
  int64_t Travel(int64_t input_extent) const;
  // The input position under a tap, which may lie in the padding.
  Expr Source(const Expr& position, const Expr& tap) const {
    return position * stride + tap * dilation - pad_before;
  }
};

// One for each spatial axis of a channels-last image.
using Window = std::vector<WindowAxis>;

Shape WindowExtents(const Window& window);
// The input element under a tap, given the output element `at`. The first taps are the spatial ones.
Index WindowSource(const Window& window, const Index& at, const Index& tap, const Expr& channel);

}  // namespace clfuse::lowering
