#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

template <typename Descriptor>
Descriptor Placed(const Geometry& g) {
  Descriptor d;
  d.m_DataLayout = g.layout;
  d.m_StrideY = g.stride[0];
  d.m_StrideX = g.stride[1];
  d.m_PadTop = g.pad[0];
  d.m_PadBottom = g.pad[1];
  d.m_PadLeft = g.pad[2];
  d.m_PadRight = g.pad[3];
  if constexpr (requires { d.m_DilationX; }) {
    d.m_DilationY = g.dilation[0];
    d.m_DilationX = g.dilation[1];
  }
  return d;
}

unsigned ChannelsOf(Value x, const Geometry& g) { return x.Shape()[g.layout == kNhwc ? 3 : 1]; }

Data FilterWeights(Trial& t, Value x, const Filter& filter, const Extents& shape, unsigned terms) {
  return filter.scale_axis && x.Info().IsQuantized() ? t.WeightsPerAxis(shape, terms, *filter.scale_axis)
                                                     : t.Weights(shape, terms);
}

Data DenseWeights(Trial& t, Value x, const Geometry& g, const Filter& filter) {
  const Extents shape = {filter.channels, g.size[0], g.size[1], ChannelsOf(x, g)};
  return FilterWeights(t, x, filter, InLayout(shape, g.layout), shape[1] * shape[2] * shape[3]);
}

std::vector<Value> FilterInputs(Trial& t, Value x, const Filter& filter, const Data& weights,
                                unsigned channels) {
  const auto source = [&](const Data& data) {
    return filter.live ? t.net.Input(data) : t.net.Constant(data);
  };
  std::vector<Value> inputs = {x, source(weights)};
  if (filter.bias) inputs.push_back(source(t.Bias(x, weights.info, channels)));
  return inputs;
}

}  // namespace

Extents InLayout(const Extents& nhwc, armnn::DataLayout layout) {
  return layout == kNhwc ? nhwc : Extents{nhwc[0], nhwc[3], nhwc[1], nhwc[2]};
}

Value Convolve(Trial& t, Value x, const Geometry& geometry, const Filter& filter) {
  auto d = Placed<armnn::Convolution2dDescriptor>(geometry);
  d.m_BiasEnabled = filter.bias;
  const Data weights = DenseWeights(t, x, geometry, filter);
  return t.Add(t.net->AddConvolution2dLayer(d), FilterInputs(t, x, filter, weights, filter.channels),
               t.Result());
}

Value ConvolveDepthwise(Trial& t, Value x, const Geometry& geometry, const Filter& filter) {
  auto d = Placed<armnn::DepthwiseConvolution2dDescriptor>(geometry);
  d.m_BiasEnabled = filter.bias;
  const auto [height, width] = geometry.size;
  const unsigned channels = ChannelsOf(x, geometry) * filter.channels;
  const Data weights = FilterWeights(t, x, filter, {1, height, width, channels}, height * width);
  return t.Add(t.net->AddDepthwiseConvolution2dLayer(d), FilterInputs(t, x, filter, weights, channels),
               t.Result());
}

Value ConvolveTransposed(Trial& t, Value x, const Geometry& geometry, const Filter& filter) {
  auto d = Placed<armnn::TransposeConvolution2dDescriptor>(geometry);
  d.m_BiasEnabled = filter.bias;
  const armnn::ConstTensor& weights = t.net.Hold(DenseWeights(t, x, geometry, filter));
  armnn::Optional<armnn::ConstTensor> bias;
  if (filter.bias) bias = t.net.Hold(t.Bias(x, weights.GetInfo(), filter.channels));
  return t.Add(t.net->AddTransposeConvolution2dLayer(d, weights, bias), {x}, t.Result());
}

armnn::Pooling2dDescriptor PoolOf(armnn::PoolingAlgorithm algorithm, const Geometry& geometry,
                                  armnn::PaddingMethod padding, armnn::OutputShapeRounding rounding) {
  auto d = Placed<armnn::Pooling2dDescriptor>(geometry);
  d.m_PoolType = algorithm;
  d.m_PoolHeight = geometry.size[0];
  d.m_PoolWidth = geometry.size[1];
  d.m_PaddingMethod = padding;
  d.m_OutputShapeRounding = rounding;
  return d;
}

armnn::ResizeDescriptor ResizeTo(unsigned height, unsigned width, armnn::ResizeMethod method,
                                 Sampling sampling, armnn::DataLayout layout) {
  armnn::ResizeDescriptor d;
  d.m_TargetHeight = height;
  d.m_TargetWidth = width;
  d.m_Method = method;
  d.m_AlignCorners = sampling == Sampling::kAlignCorners;
  d.m_HalfPixelCenters = sampling == Sampling::kHalfPixel;
  d.m_DataLayout = layout;
  return d;
}

}  // namespace clfuse::test
