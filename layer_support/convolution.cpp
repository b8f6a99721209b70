// Convolutions: plain in two and three dimensions, depthwise and transposed.

#include "layer_support/product.hpp"
#include "layer_support/window.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::lowering {
namespace {

// Input `index` in channels-last order.
Operand ImageInput(const Layer& layer, size_t index, const Layout& layout) {
  const Operand operand = layer.Input(index, index == 0 ? "input 0" : "the weight tensor");
  operand.RequireRank(layout.Order().size());
  return Transposed(layer.Graph(), operand, layout.Order());
}

// For weights whose axes 1 and 2 are the window's.
template <typename Descriptor>
Window PlanarWindow(const Descriptor& d, const Shape& weights) {
  return {{weights[1], d.m_StrideY, d.m_DilationY, d.m_PadTop, d.m_PadBottom},
          {weights[2], d.m_StrideX, d.m_DilationX, d.m_PadLeft, d.m_PadRight}};
}

Shape ConvolvedShape(const Shape& input, const Window& window, int64_t channels) {
  Shape shape = With(input, input.size() - 1, channels);
  for (size_t axis = 0; axis < window.size(); ++axis) {
    shape[axis + 1] = window[axis].Travel(input[axis + 1]) / window[axis].stride + 1;
  }
  return shape;
}

void RequireAllChannels(const Operand& x, const Operand& weights) {
  Require(weights.Extents().back() == x.Extents().back(),
          "the weight tensor takes {} channels but input 0 has {}; grouped convolution is not implemented",
          weights.Extents().back(), x.Extents().back());
}

Expr PaddedFactor(const Product& product, const Index& source) {
  const Tensor& data = product.Data().stored;
  return Select(Inside(source, data.shape), product.DataFactor(data(source)), product.Zero());
}

// `filters` is [output channels, window..., input channels], encoded as the product's weights.
Tensor SumOverWindow(ir::Graph& graph, const Product& product, const Tensor& filters, const Window& window,
                     const Shape& shape) {
  return graph.AddContraction(
      shape, Part(filters.shape, 1, filters.shape.size()),
      [&](const Index& at, const Index& tap) {
        return PaddedFactor(product, WindowSource(window, at, tap, tap.back()));
      },
      [&](const Index& at, const Index& tap) {
        return product.WeightFactor(filters(Joined({at.back()}, tap)));
      });
}

void OutputSums(Layer& layer, const Layout& layout, const Product& product, const Tensor& sums, bool biased) {
  const Bias bias(layer, biased, sums.shape.back());
  layer.Compute(layout, sums.shape,
                [&](const Index& at) { return bias.AddTo(product.Decode(sums(at), at.back()), at.back()); });
}

// `weights` is [output channels, window..., input channels].
void Convolve(Layer& layer, const Layout& layout, const Operand& weights, const Window& window, bool biased) {
  const Operand x = ImageInput(layer, 0, layout);
  RequireAllChannels(x, weights);
  const int64_t channels = weights.Extents()[0];
  const Product product(layer.Graph(), x, weights, 0, ir::ElementCount(weights.Extents()) / channels);
  const Tensor sums = SumOverWindow(layer.Graph(), product, product.Weights().stored, window,
                                    ConvolvedShape(x.Extents(), window, channels));
  OutputSums(layer, layout, product, sums, biased);
}

void LowerConvolution2d(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Convolution2dDescriptor>();
  const Layout layout(d.m_DataLayout, 4);
  const Operand weights = ImageInput(layer, 1, layout);
  Convolve(layer, layout, weights, PlanarWindow(d, weights.Extents()), d.m_BiasEnabled);
}

// The weights are [depth, height, width, input channels, output channels] in both layouts.
void LowerConvolution3d(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Convolution3dDescriptor>();
  const Operand weights = layer.Input(1, "the weight tensor");
  weights.RequireRank(5);
  const Shape& size = weights.Extents();
  const Window window = {{size[0], d.m_StrideZ, d.m_DilationZ, d.m_PadFront, d.m_PadBack},
                         {size[1], d.m_StrideY, d.m_DilationY, d.m_PadTop, d.m_PadBottom},
                         {size[2], d.m_StrideX, d.m_DilationX, d.m_PadLeft, d.m_PadRight}};
  Convolve(layer, Layout(d.m_DataLayout, 5), Transposed(layer.Graph(), weights, {4, 0, 1, 2, 3}), window,
           d.m_BiasEnabled);
}

// The weights are [1, height, width, output channels] in both layouts.
void LowerDepthwise(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::DepthwiseConvolution2dDescriptor>();
  const Layout layout(d.m_DataLayout, 4);
  const Operand x = ImageInput(layer, 0, layout);
  const Operand weights = layer.Input(1, "the weight tensor");
  const Shape& size = weights.Extents();
  weights.RequireShape(size.size() == 4 && size[0] == 1 && size[3] % x.Extents()[3] == 0,
                       fmt::format("[1, height, width, a multiple of {}]", x.Extents()[3]));
  const int64_t multiplier = size[3] / x.Extents()[3];
  const Window window = PlanarWindow(d, size);
  const Product product(layer.Graph(), x, weights, 3, size[1] * size[2]);
  const Tensor sums = layer.Graph().AddReduction(
      ir::Reducer::kSum, ConvolvedShape(x.Extents(), window, size[3]), WindowExtents(window),
      [&](const Index& at, const Index& tap) {
        return PaddedFactor(product, WindowSource(window, at, tap, FloorDiv(at[3], multiplier))) *
               product.WeightFactor(product.Weights().stored({0, tap[0], tap[1], at[3]}));
      });
  OutputSums(layer, layout, product, sums, d.m_BiasEnabled);
}

// One axis of a transposed convolution. Output positions that differ by the stride have the same phase, and
// each phase is a plain convolution with every stride-th weight, so no tap is spent on inserted zeros.
struct PhasedAxis {
  PhasedAxis(int64_t input_extent, int64_t size, int64_t step, uint32_t crop_before, uint32_t crop_after)
      // The host computes with the padding modulo 2^32, and parsers rely on that to enlarge the output.
      : stride(step), crop(static_cast<int32_t>(crop_before)) {
    Require(stride >= 1 && stride < ir::kMaxElements, "a stride is {}, not from 1 to {}", stride,
            ir::kMaxElements - 1);
    const int64_t full = (input_extent - 1) * stride + size;
    extent = full - crop - static_cast<int32_t>(crop_after);
    Require(crop >= 0 && crop < full && extent >= 1 && std::max(full, crop + extent) <= ir::kMaxElements,
            "the padding {} and {} does not fit an output axis of {} elements", crop_before, crop_after,
            full);
    taps = CeilDiv(size, stride);
    first = crop / stride;
    positions = (crop + extent - 1) / stride - first + 1;
  }

  WindowAxis AsWindow() const { return {.size = taps, .pad_before = taps - 1 - first}; }
  Expr WeightIndex(const Expr& phase, const Expr& tap) const { return phase + (taps - 1 - tap) * stride; }
  Expr Position(const Expr& output) const { return FloorDiv(output + crop, stride) - first; }
  Expr Phase(const Expr& output) const { return FloorMod(output + crop, stride); }

  int64_t stride;
  int64_t crop;
  int64_t extent = 0;
  int64_t taps = 0;
  // The positions of the plain convolution that reach the output.
  int64_t first = 0;
  int64_t positions = 0;
};

// The weights as filters for [phase of y, phase of x, output channel], filled up with zeros.
Tensor PhasedFilters(ir::Graph& graph, const Operand& weights, const PhasedAxis& y, const PhasedAxis& x) {
  const Shape& size = weights.Extents();
  const Shape columns = {y.stride, x.stride, size[0]};
  const Encoding& encoding = weights.encoding;
  const int32_t zero_point = encoding.ZeroPoint();
  const bool holds_zero = zero_point >= encoding.Limits().min && zero_point <= encoding.Limits().max;
  const Expr zero = encoding.IsQuantized() ? ir::Parameter(zero_point) : Expr(0.0F);
  return graph.AddMap({ir::ElementCount(columns), y.taps, x.taps, size[3]},
                      holds_zero ? weights.stored.type : ir::DataType::kS32, [&](const Index& at) {
                        const Index column = Unflatten(at[0], columns);
                        const Index source = {column[2], y.WeightIndex(column[0], at[1]),
                                              x.WeightIndex(column[1], at[2]), at[3]};
                        return Select(Inside(source, size), weights.stored(source), zero);
                      });
}

void LowerTransposeConvolution(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::TransposeConvolution2dDescriptor>();
  const Layout layout(d.m_DataLayout, 4);
  const Operand input = ImageInput(layer, 0, layout);
  const Operand weights = ImageInput(layer, 1, layout);
  RequireAllChannels(input, weights);
  const Shape& size = weights.Extents();
  const int64_t batch = input.Extents()[0];
  const PhasedAxis y(input.Extents()[1], size[1], d.m_StrideY, d.m_PadTop, d.m_PadBottom);
  const PhasedAxis x(input.Extents()[2], size[2], d.m_StrideX, d.m_PadLeft, d.m_PadRight);

  const Product product(layer.Graph(), input, weights, 0, y.taps * x.taps * size[3]);
  const Tensor filters = PhasedFilters(layer.Graph(), product.Weights(), y, x);
  const Tensor sums = SumOverWindow(layer.Graph(), product, filters, {y.AsWindow(), x.AsWindow()},
                                    {batch, y.positions, x.positions, filters.shape[0]});
  const Bias bias(layer, d.m_BiasEnabled, size[0]);
  layer.Compute(layout, {batch, y.extent, x.extent, size[0]}, [&](const Index& at) {
    const Expr column = (y.Phase(at[1]) * x.stride + x.Phase(at[2])) * size[0] + at[3];
    return bias.AddTo(product.Decode(sums({at[0], y.Position(at[1]), x.Position(at[2]), column}), at[3]),
                      at[3]);
  });
}

}  // namespace

Rules ConvolutionRules() {
  using Type = armnn::LayerType;
  return {
      {Type::Convolution2d, LowerConvolution2d},
      {Type::Convolution3d, LowerConvolution3d},
      {Type::DepthwiseConvolution2d, LowerDepthwise},
      {Type::TransposeConvolution2d, LowerTransposeConvolution},
  };
}

}  // namespace clfuse::lowering
