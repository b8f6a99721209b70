#pragma once

#include <array>

#include "tests/layer_support/cases.hpp"

// Layers over images, described by short lists, for the tables and for the random graphs.
namespace clfuse::test {

// Height first, then width.
struct Geometry {
  std::array<unsigned, 2> size = {3, 3};
  std::array<unsigned, 2> stride = {1, 1};
  // Top, bottom, left, right.
  std::array<unsigned, 4> pad = {};
  std::array<unsigned, 2> dilation = {1, 1};
  armnn::DataLayout layout = kNhwc;
};

struct Filter {
  // Of the output; for a depthwise convolution, per input channel.
  unsigned channels = 1;
  bool bias = true;
  // The weights arrive as an input of the network.
  bool live = false;
  // Quantizes the weights along this axis, if the input is quantized.
  std::optional<unsigned> scale_axis;
};

// From [batch, height, width, channels] to the layout's order.
Extents InLayout(const Extents& nhwc, armnn::DataLayout layout);

// The results are quantized as Trial::Result().
Value Convolve(Trial& t, Value x, const Geometry& geometry, const Filter& filter);
Value ConvolveDepthwise(Trial& t, Value x, const Geometry& geometry, const Filter& filter);
Value ConvolveTransposed(Trial& t, Value x, const Geometry& geometry, const Filter& filter);

armnn::Pooling2dDescriptor PoolOf(armnn::PoolingAlgorithm algorithm, const Geometry& geometry,
                                  armnn::PaddingMethod padding = armnn::PaddingMethod::Exclude,
                                  armnn::OutputShapeRounding rounding = armnn::OutputShapeRounding::Floor);

enum class Sampling { kPlain, kAlignCorners, kHalfPixel };
armnn::ResizeDescriptor ResizeTo(unsigned height, unsigned width, armnn::ResizeMethod method,
                                 Sampling sampling, armnn::DataLayout layout = kNhwc);

}  // namespace clfuse::test
