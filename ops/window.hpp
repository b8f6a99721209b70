#pragma once

#include "ops/builder.hpp"

// What convolutions and pools share.
namespace clfuse::ops {

// How a window slides along one spatial axis.
struct WindowAxis {
  // How many input positions it reaches over. Throws Unsupported if the window makes no sense.
  int64_t Span() const;
  // How far the window can travel over a padded input. Throws Unsupported if it does not fit.
  int64_t Travel(int64_t input_extent) const;
  // The input position under a tap, which may lie in the padding.
  Expr Source(const Expr& position, const Expr& tap) const {
    return position * stride + tap * dilation - pad_before;
  }

  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
};

// One for each spatial axis.
using Window = std::vector<WindowAxis>;

enum class Padding : uint8_t {
  // As the window says.
  kExplicit,
  // Just enough for input / stride positions, rounded up. An odd element goes after the input, or before it.
  kSameUpper,
  kSameLower,
};

// `window` with the amounts that `padding` asks for. `image` is a channels-last shape.
Window Padded(Window window, Padding padding, const Shape& image);

Shape WindowExtents(const Window& window);
// The input element under a tap, given the output element `at`. The first taps are the spatial ones.
Index WindowSource(const Window& window, const Index& at, const Index& tap, const Expr& channel);

// An image in channels-last order.
Value ChannelsLast(Builder& builder, const Value& image, const ImageAxes& axes);
// The way back: `shape` and the body's index are in channels-last order, and the body gives stored elements
// for the index that comes second.
Value StoreImage(Builder& builder, const ImageAxes& axes, const Shape& shape, const Type& type,
                 const std::function<Expr(const Index& at, const Index& stored_at)>& stored);
// The same from numbers.
Value ComputeImage(Builder& builder, const ImageAxes& axes, const Shape& shape, const Type& type,
                   const Body& number);

}  // namespace clfuse::ops
