#pragma once

#include "ops/builder.hpp"

namespace clfuse::ops {

enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };

// Where output position i samples the input.
enum class Sampling : uint8_t {
  kAsymmetric,          // i / scale
  kPixelCenter,         // (i + 0.5) / scale
  kHalfPixel,           // (i + 0.5) / scale - 0.5
  kHalfPixelOrZero,     // the same, but 0 for an output of one element
  kHalfPixelSymmetric,  // the same, centered where the output's extent was rounded
  kAlignCorners,        // the first and last elements meet
  kRegion,              // they meet the ends of the axis' region
};

struct ResizedAxis {
  size_t axis = 0;
  int64_t extent = 1;
  // Output over input. Without it the extents give it.
  std::optional<float> scale{};
  // For Sampling::kRegion, as fractions of the input.
  float region_begin = 0;
  float region_end = 1;
};

struct ResizeOptions {
  std::vector<ResizedAxis> axes;
  Interpolation interpolation = Interpolation::kNearest;
  Sampling sampling = Sampling::kAsymmetric;
  Rounding nearest = Rounding::kDown;
  float cubic_coefficient = -0.75F;
  // Widens the filter when it shrinks an axis.
  bool antialias = false;
  // Gives taps outside the input no weight, where they would repeat the edge.
  bool exclude_outside = false;
  // For Sampling::kRegion: what lies outside the input.
  float outside = 0;
};

Value Resize(Builder& builder, const Value& x, const ResizeOptions& options, const Type& result);

}  // namespace clfuse::ops
