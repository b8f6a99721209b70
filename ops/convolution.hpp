#pragma once

#include "ops/window.hpp"

// Convolutions over any number of spatial axes.
namespace clfuse::ops {

// Where weights keep their channels. Negative axes count from the end, and the other axes are the window's.
struct WeightLayout {
  // The axes in the order output channels, window, input channels.
  Axes Order(const Shape& weights) const;

  int64_t output_axis = 0;
  int64_t input_axis = -1;
};

inline constexpr WeightLayout kOhwi = {0, -1};
inline constexpr WeightLayout kOihw = {0, 1};
inline constexpr WeightLayout kHwio = {-1, -2};
inline constexpr WeightLayout kIhwo = {-1, 0};
inline constexpr WeightLayout kIohw = {1, 0};

struct ConvolutionOptions {
  // Its sizes are taken from the weights.
  Window window;
  Padding padding = Padding::kExplicit;
  Layout layout = Layout::kChannelsLast;
  WeightLayout weight_layout = kOhwi;
  // Each group of input channels makes one group of output channels. Depthwise: as many as input channels.
  int64_t groups = 1;
};

// The weights have all output channels, and the input channels of one group.
Value Convolve(Builder& builder, const Value& x, const Value& weights, const std::optional<Value>& bias,
               const ConvolutionOptions& options, const Type& result);

// The weights have all input channels, and the output channels of one group. The window's padding is cropped
// from the result, and a negative amount extends it. `extents`, if given, are the result's spatial extents
// and decide what is cropped at the end; "same" padding otherwise makes them input * stride.
Value ConvolveTransposed(Builder& builder, const Value& x, const Value& weights,
                         const std::optional<Value>& bias, const ConvolutionOptions& options,
                         const Type& result, const Shape& extents = {});

}  // namespace clfuse::ops
