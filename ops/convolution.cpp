#include "ops/convolution.hpp"

#include "ops/movement.hpp"
#include "ops/product.hpp"

namespace clfuse::ops {
namespace {

// The sums of a convolution, by the index of the result.
struct WindowSums {
  Product product;
  Body sums;
};

// `filters` is [1, window..., output channels]. With one input channel a sum is too short for a contraction.
WindowSums SumDepthwise(Builder& builder, const Value& image, const Value& filters, const Window& window,
                        const Shape& shape) {
  const int64_t multiplier = std::max<int64_t>(shape.back() / image.Extents().back(), 1);
  const Shape extents = WindowExtents(window);
  const Product product(builder, {image}, {filters, filters.Rank() - 1}, ir::ElementCount(extents));
  const auto term = [&](const Index& at, const Index& tap) {
    return product.PaddedDataFactor(WindowSource(window, at, tap, FloorDiv(at.back(), multiplier))) *
           product.WeightFactor(Joined(Joined({0}, tap), {at.back()}));
  };
  return {product, builder.Graph().AddReduction(ir::Reducer::kSum, shape, extents, term)};
}

// `filters` is [output channels, window..., input channels of a group].
WindowSums SumGroups(Builder& builder, const Value& image, const Value& filters, const Window& window,
                     const Shape& shape, int64_t groups) {
  const Shape extents = Part(filters.Extents(), 1, filters.Rank());
  const Product product(builder, {image}, {filters, 0}, ir::ElementCount(extents));
  // Several groups are an axis of their own, before the channels of a group.
  const size_t axis = shape.size() - 1;
  const int64_t width = shape.back() / groups;
  const auto group = [&](const Index& at) { return groups > 1 ? at[axis] : 0; };
  const Tensor sums = builder.Graph().AddContraction(
      groups > 1 ? Joined(With(shape, axis, groups), {width}) : shape, extents,
      [&](const Index& at, const Index& tap) {
        return product.PaddedDataFactor(
            WindowSource(window, at, tap, group(at) * extents.back() + tap.back()));
      },
      [&](const Index& at, const Index& tap) {
        return product.WeightFactor(Joined({group(at) * width + at.back()}, tap));
      },
      product.OperandType());
  if (groups == 1) return {product, sums};
  return {product, [=](const Index& at) {
            return sums(Joined(With(at, axis, FloorDiv(at[axis], width)), {FloorMod(at[axis], width)}));
          }};
}

}  // namespace

Axes WeightLayout::Order(const Shape& weights) const {
  const Axes window = Without(AxisRange(0, weights.size()), ResolveAxes({output_axis, input_axis}, weights));
  return Joined(Joined({ResolveAxis(output_axis, weights)}, window), {ResolveAxis(input_axis, weights)});
}

Value Convolve(Builder& builder, const Value& x, const Value& weights, const std::optional<Value>& bias,
               const ConvolutionOptions& options, const Type& result) {
  const ImageAxes axes(options.layout, options.window.size() + 2);
  const Value image = ChannelsLast(builder, x, axes);
  weights.RequireRank(image.Rank());
  Axes order = options.weight_layout.Order(weights.Extents());
  const Shape size = Reordered(weights.Extents(), order);
  const int64_t groups = options.groups;
  const int64_t channels = image.Extents().back();
  Require(groups >= 1 && channels % groups == 0 && size[0] % groups == 0,
          "{} groups do not divide {} input and {} output channels", groups, channels, size[0]);
  Require(size.back() == channels / groups, "{} takes {} channels but {} has {}{}", weights.name, size.back(),
          x.name, channels / groups, groups > 1 ? " in each group" : "");

  Window window = options.window;
  for (size_t axis = 0; axis < window.size(); ++axis) window[axis].size = size[axis + 1];
  window = Padded(window, options.padding, image.Extents());
  Shape shape = With(image.Extents(), image.Rank() - 1, size[0]);
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const int64_t travel = window[axis].Travel(shape[axis + 1]);
    shape[axis + 1] = travel / window[axis].stride + 1;
  }

  const bool depthwise = groups > 1 && size.back() == 1;
  if (depthwise) std::swap(order.front(), order.back());
  const Value filters = Transpose(builder, weights, order);
  const WindowSums sums = depthwise ? SumDepthwise(builder, image, filters, window, shape)
                                    : SumGroups(builder, image, filters, window, shape, groups);
  const ChannelBias channel_bias(builder, bias, size[0]);
  return ComputeImage(builder, axes, shape, result, [&](const Index& at) {
    return channel_bias.AddTo(sums.product.Decode(sums.sums(at), 0, at.back(), result), at.back());
  });
}

}  // namespace clfuse::ops
