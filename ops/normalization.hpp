#pragma once

#include "ops/builder.hpp"

// Softmax and the normalizations. `axes` are as ResolveAxes gives them.
namespace clfuse::ops {

struct SoftmaxOptions {
  // Multiplies the input. It is not negative, or large inputs overflow.
  float beta = 1;
  bool logarithm = false;
};

Value Softmax(Builder& builder, const Value& x, const Axes& axes, const SoftmaxOptions& options,
              const Type& result);

// (x - mean) * scale / sqrt(variance + epsilon) + bias: layer, instance, group and RMS normalization.
struct NormalizeOptions {
  float epsilon = 0;
  // Takes the mean to be 0.
  bool root_mean_square = false;
  // These broadcast to the input.
  std::optional<Value> scale{};
  std::optional<Value> bias{};
};

struct Normalized {
  Value value;
  // In float32, with extent 1 along the axes. They cost nothing unless they are used.
  Value mean;
  Value variance;
  Value inverse_deviation;
};

Normalized Normalize(Builder& builder, const Value& x, const Axes& axes, const NormalizeOptions& options,
                     const Type& result);

// Each has one element for each channel.
struct BatchStatistics {
  Value mean;
  Value variance;
  Value scale;
  Value bias;
  float epsilon = 0;
};

Value BatchNormalize(Builder& builder, const Value& x, int64_t channel_axis,
                     const BatchStatistics& statistics, const Type& result);

// x / sqrt(max(the sum of squares, least_squares))
Value L2Normalize(Builder& builder, const Value& x, const Axes& axes, float least_squares,
                  const Type& result);

// x over its L1 or L2 norm, or 0 where that is 0.
Value DivideByNorm(Builder& builder, const Value& x, const Axes& axes, int64_t p, const Type& result);

// x * (bias + alpha * the sum of squares over a window)^-beta
struct LocalResponseOptions {
  // The window's reach along each axis.
  int64_t before = 0;
  int64_t after = 0;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5F;
};

Value LocalResponseNormalize(Builder& builder, const Value& x, const Axes& axes,
                             const LocalResponseOptions& options, const Type& result);

}  // namespace clfuse::ops
