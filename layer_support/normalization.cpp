// Softmax and the normalisations.

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

template <bool kLogarithm>
void LowerSoftmax(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::SoftmaxDescriptor>();
  const Operand x = layer.Input();
  const Axes axes = {ResolveAxis(descriptor.m_Axis, x.Extents())};
  const Tensor peak = ReduceOver(layer.Graph(), ir::Reducer::kMax, x.Extents(), axes, x);
  const auto exponent = [&](const Index& at) {
    return (x(at) - LoadBroadcast(peak, at)) * descriptor.m_Beta;
  };
  const Tensor total = ReduceOver(layer.Graph(), ir::Reducer::kSum, x.Extents(), axes,
                                  [&](const Index& at) { return Exp(exponent(at)); });
  layer.Compute(x.Extents(), [&](const Index& at) {
    return kLogarithm ? exponent(at) - Log(LoadBroadcast(total, at))
                      : Exp(exponent(at)) / LoadBroadcast(total, at);
  });
}

void LowerBatchNormalization(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::BatchNormalizationDescriptor>();
  const Operand x = layer.Input();
  const size_t axis = Layout(descriptor.m_DataLayout, x.Rank()).ChannelAxis();
  const int64_t channels = x.Extents()[axis];
  const Operand mean = layer.Input(1, "the mean");
  const Operand variance = layer.Input(2, "the variance");
  const Operand beta = layer.Input(3, "beta");
  const Operand gamma = layer.Input(4, "gamma");
  for (const Operand* vector : {&mean, &variance, &beta, &gamma}) vector->RequireVector(channels);

  const Tensor gain = layer.Graph().AddMap({channels}, ir::DataType::kF32, [&](const Index& at) {
    return gamma.At(at[0]) / Sqrt(variance.At(at[0]) + descriptor.m_Eps);
  });
  const Tensor shift = layer.Graph().AddMap({channels}, ir::DataType::kF32, [&](const Index& at) {
    return beta.At(at[0]) - gain(at) * mean.At(at[0]);
  });
  layer.Compute(x.Extents(), [&](const Index& at) { return gain({at[axis]}) * x(at) + shift({at[axis]}); });
}

void LowerInstanceNormalization(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::InstanceNormalizationDescriptor>();
  const Operand x = layer.Input();
  x.RequireRank(4);
  const Axes axes = Layout(d.m_DataLayout, 4).SpatialAxes();
  const auto count = static_cast<float>(ir::ElementCount(Reordered(x.Extents(), axes)));
  const Tensor sum = ReduceOver(layer.Graph(), ir::Reducer::kSum, x.Extents(), axes, x);
  const auto deviation = [&](const Index& at) { return x(at) - LoadBroadcast(sum, at) / count; };
  const Tensor squares = ReduceOver(layer.Graph(), ir::Reducer::kSum, x.Extents(), axes,
                                    [&](const Index& at) { return deviation(at) * deviation(at); });
  layer.Compute(x.Extents(), [&](const Index& at) {
    return deviation(at) * d.m_Gamma / Sqrt(LoadBroadcast(squares, at) / count + d.m_Eps) + d.m_Beta;
  });
}

// An input of lower rank lacks the first of the four axes.
void LowerL2Normalization(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::L2NormalizationDescriptor>();
  const Operand x = layer.Input();
  x.RequireShape(x.Rank() <= 4, "one of rank 4 or less");
  const size_t axis = Layout(descriptor.m_DataLayout, 4).ChannelAxis();
  const size_t missing = 4 - x.Rank();
  const auto square = [&](const Index& at) { return x(at) * x(at); };
  const Tensor squares =
      axis < missing ? layer.Graph().AddMap(x.Extents(), ir::DataType::kF32, square)
                     : ReduceOver(layer.Graph(), ir::Reducer::kSum, x.Extents(), {axis - missing}, square);
  layer.Compute(x.Extents(), [&](const Index& at) {
    return x(at) * (1.0F / Sqrt(Max(LoadBroadcast(squares, at), descriptor.m_Eps)));
  });
}

void LowerLocalResponse(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::NormalizationDescriptor>();
  Require(d.m_NormMethodType == armnn::NormalizationAlgorithmMethod::LocalBrightness,
          "the method is {}; only LocalBrightness (0) is defined", static_cast<int>(d.m_NormMethodType));
  const Operand x = layer.Input();
  x.RequireRank(4);
  const Layout layout(d.m_DataLayout, 4);
  const bool across = d.m_NormChannelType == armnn::NormalizationAlgorithmChannel::Across;
  const Axes axes = across ? Axes{layout.ChannelAxis()} : layout.SpatialAxes();
  Shape extents;
  for (const size_t axis : axes)
    extents.push_back(2 * std::min<int64_t>(d.m_NormSize / 2, x.Extents()[axis] - 1) + 1);
  const Tensor squares =
      layer.Graph().AddReduction(ir::Reducer::kSum, x.Extents(), extents, [&](Index at, const Index& tap) {
        for (size_t i = 0; i < axes.size(); ++i) at[axes[i]] = at[axes[i]] + tap[i] - extents[i] / 2;
        const Expr value = Select(Inside(at, x.Extents()), x(at), 0.0F);
        return value * value;
      });
  layer.Compute(x.Extents(), [&](const Index& at) {
    return x(at) * ApproximatePow(d.m_K + squares(at) * d.m_Alpha, -d.m_Beta);
  });
}

}  // namespace

Rules NormalizationRules() {
  using Type = armnn::LayerType;
  return {
      {Type::BatchNormalization, LowerBatchNormalization},
      {Type::InstanceNormalization, LowerInstanceNormalization},
      {Type::L2Normalization, LowerL2Normalization},
      {Type::LogSoftmax, LowerSoftmax<true>},
      {Type::Normalization, LowerLocalResponse},
      {Type::Softmax, LowerSoftmax<false>},
  };
}

}  // namespace clfuse::lowering
