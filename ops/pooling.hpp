#pragma once

#include "ops/window.hpp"

namespace clfuse::ops {

enum class PoolOp : uint8_t {
  kMax,
  kAverage,
  kRootMeanSquare,
  // The p-norm, with `PoolOptions::p`.
  kNorm,
};

// A window that holds nothing but padding gives 0.
struct PoolOptions {
  Window window;
  Padding padding = Padding::kExplicit;
  Layout layout = Layout::kChannelsLast;
  // Adds a last window that overhangs the padding, unless it would start behind the input.
  bool ceil_mode = false;
  // Whether means count the padding as zeros, or leave it out.
  bool count_padding = false;
  float p = 2;
};

Value Pool(Builder& builder, PoolOp op, const Value& x, const PoolOptions& options, const Type& result);

// The channels-last shape of the result, for an image of that order and a window with its padding.
Shape PooledShape(const Shape& image, const Window& window, bool ceil_mode);

}  // namespace clfuse::ops
