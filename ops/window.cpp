#include "ops/window.hpp"

#include <algorithm>

#include "ops/movement.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ops {
namespace {

// Kernels load channels as vectors, so they are stored innermost whatever the layout says.
void KeepChannelsInnermost(Builder& builder, const Value& image, const ImageAxes& axes) {
  if (axes.Channel() + 1 != image.Rank()) builder.Graph().KeepInnermost(image.stored, axes.Channel());
}

}  // namespace

int64_t WindowAxis::Span() const {
  Require(std::min({size, stride, dilation}) >= 1 && std::max({size, stride, dilation}) < ir::kMaxElements,
          "a window has size {}, stride {} and dilation {}, not each from 1 to {}", size, stride, dilation,
          ir::kMaxElements - 1);
  Require(std::min(pad_before, pad_after) >= -ir::kMaxElements &&
              std::max(pad_before, pad_after) <= ir::kMaxElements,
          "the padding {} and {} is past the limit of {} elements", pad_before, pad_after, ir::kMaxElements);
  return (size - 1) * dilation + 1;
}

int64_t WindowAxis::Travel(int64_t input_extent) const {
  const int64_t span = Span();
  const int64_t padded = input_extent + pad_before + pad_after;
  Require(padded <= ir::kMaxElements, "the padding {} and {} makes the input too large", pad_before,
          pad_after);
  Require(span <= padded, "a window spans {} elements of the input, which has {} with its padding", span,
          padded);
  return padded - span;
}

Window Padded(Window window, Padding padding, const Shape& image) {
  if (padding == Padding::kExplicit) return window;
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    const int64_t span = axis.Span();
    const int64_t last_start = (CeilDiv(image[i + 1], axis.stride) - 1) * axis.stride;
    const int64_t total = std::max<int64_t>(last_start + span - image[i + 1], 0);
    axis.pad_before = padding == Padding::kSameUpper ? total / 2 : total - total / 2;
    axis.pad_after = total - axis.pad_before;
  }
  return window;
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

Value ChannelsLast(Builder& builder, const Value& image, const ImageAxes& axes) {
  image.RequireRank(axes.Order().size());
  KeepChannelsInnermost(builder, image, axes);
  return Transpose(builder, image, axes.Order());
}

Value StoreImage(Builder& builder, const ImageAxes& axes, const Shape& shape, const Type& type,
                 const std::function<Expr(const Index& at, const Index& stored_at)>& stored) {
  Value image = builder.Store(axes.ToStored(shape), type,
                              [&](const Index& at) { return stored(axes.ToChannelsLast(at), at); });
  KeepChannelsInnermost(builder, image, axes);
  return image;
}

Value ComputeImage(Builder& builder, const ImageAxes& axes, const Shape& shape, const Type& type,
                   const Body& number) {
  return StoreImage(builder, axes, shape, type, [&](const Index& at, const Index& stored_at) {
    return type.Encode(number(at), stored_at);
  });
}

}  // namespace clfuse::ops
