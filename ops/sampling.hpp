#pragma once

#include "ops/convolution.hpp"
#include "ops/resize.hpp"

// Operators that read an image where another tensor's data says. Images are channels-first.
namespace clfuse::ops {

struct GridSampleOptions {
  enum class Outside : uint8_t { kZeros, kBorder, kReflection };

  Interpolation interpolation = Interpolation::kLinear;
  Outside outside = Outside::kZeros;
  // Whether -1 and 1 are the centers of the corner elements, or their outer edges.
  bool align_corners = false;
};

// `grid` is [batch, space..., coordinates], with the innermost axis' coordinate first, each from -1 to 1.
Value GridSample(Builder& builder, const Value& x, const Value& grid, const GridSampleOptions& options,
                 const Type& result);

// Such a grid with the spatial `extents`, from a matrix [batch, axes, axes + 1] for each image.
Value AffineGrid(Builder& builder, const Value& matrices, const Shape& extents, bool align_corners,
                 const Type& result);

struct RoiAlignOptions {
  int64_t height = 1;
  int64_t width = 1;
  // Along each axis of a bin. 0 takes about one for each element that the bin covers.
  int64_t samples = 0;
  // From the boxes' coordinates to the image's.
  float scale = 1;
  // Whether coordinates are those of the elements' edges. Otherwise a box is at least one element wide.
  bool half_pixel = true;
  // Takes the largest weighted neighbour of any sample in place of the samples' mean.
  bool maximum = false;
};

// [boxes, channels, height, width] from `boxes`, each x1, y1, x2, y2, and the image of each.
Value RoiAlign(Builder& builder, const Value& x, const Value& boxes, const Value& images,
               const RoiAlignOptions& options, const Type& result);

struct Deformation {
  // [batch, groups * taps * axes, space...]: how far each tap of each window moves along each axis.
  Value offsets;
  // [batch, groups * taps, space...]: a factor for each tap.
  std::optional<Value> mask{};
  int64_t groups = 1;
};

// A convolution with OIHW weights whose taps are sampled between the elements.
Value ConvolveDeformed(Builder& builder, const Value& x, const Value& weights,
                       const std::optional<Value>& bias, const Deformation& deformation,
                       const ConvolutionOptions& options, const Type& result);

}  // namespace clfuse::ops
