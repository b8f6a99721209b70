// Reductions along axes, softmax and the normalizations.

#include "ops/reduction.hpp"

#include "layer_support/layer.hpp"
#include "ops/normalization.hpp"

namespace clfuse::lowering {
namespace {

// No axes stand for all.
void GiveReduced(Builder& b, Layer& layer, ops::ReduceOp op, const std::vector<uint32_t>& listed) {
  const Value x = layer.Input();
  const Axes axes =
      listed.empty() ? ops::AxisRange(0, x.Rank()) : ops::ResolveAxes(Widened(listed), x.Extents());
  layer.Give(Reduce(b, op, x, axes, ops::ReducedAxes::kKeep, layer.OutputType()));
}

void LowerReduce(Builder& b, Layer& layer) {
  using enum armnn::ReduceOperation;
  using enum ops::ReduceOp;
  const auto& d = layer.Descriptor<armnn::ReduceDescriptor>();
  const auto op =
      Translate<ops::ReduceOp>("reduction", d.m_ReduceOperation,
                               {{Sum, kSum}, {Mean, kMean}, {Prod, kProduct}, {Min, kMin}, {Max, kMax}});
  GiveReduced(b, layer, op, d.m_vAxis);
}

void LowerMean(Builder& b, Layer& layer) {
  GiveReduced(b, layer, ops::ReduceOp::kMean, layer.Descriptor<armnn::MeanDescriptor>().m_Axis);
}

void LowerArgMinMax(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::ArgMinMaxDescriptor>();
  const bool largest = d.m_Function == armnn::ArgMinMaxFunction::Max;
  const ops::ArgReduceOptions options = {
      .extreme = largest ? ops::Extreme::kLargest : ops::Extreme::kSmallest,
      .nan = ops::ArgReduceOptions::Nan::kWinsIfFirst};
  Require(layer.OutputType().IsPlainInteger(), "output 0 is neither Signed32 nor Signed64");
  layer.Give(ArgReduce(b, layer.Input(), d.m_Axis, options, layer.OutputType().element));
}

template <bool kLogarithm>
void LowerSoftmax(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::SoftmaxDescriptor>();
  const Value x = layer.Input();
  layer.Give(
      Softmax(b, x, {ops::ResolveAxis(d.m_Axis, x.Extents())}, {d.m_Beta, kLogarithm}, layer.OutputType()));
}

void LowerBatchNormalization(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::BatchNormalizationDescriptor>();
  const ops::BatchStatistics statistics = {.mean = layer.Input(1, "the mean"),
                                           .variance = layer.Input(2, "the variance"),
                                           .scale = layer.Input(4, "gamma"),
                                           .bias = layer.Input(3, "beta"),
                                           .epsilon = d.m_Eps};
  const int64_t axis = LayoutOf(d.m_DataLayout) == ops::Layout::kChannelsFirst ? 1 : -1;
  layer.Give(BatchNormalize(b, layer.Input(), axis, statistics, layer.OutputType()));
}

void LowerInstanceNormalization(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::InstanceNormalizationDescriptor>();
  const Value x = layer.Input();
  x.RequireRank(4);
  const ops::NormalizeOptions options = {
      .epsilon = d.m_Eps, .scale = b.Scalar(d.m_Gamma), .bias = b.Scalar(d.m_Beta)};
  const Axes axes = ops::ImageAxes(LayoutOf(d.m_DataLayout), 4).Spatial();
  layer.Give(Normalize(b, x, axes, options, layer.OutputType()).value);
}

// An input of lower rank lacks the first of the four axes.
void LowerL2Normalization(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::L2NormalizationDescriptor>();
  const Value x = layer.Input();
  x.RequireShape(x.Rank() <= 4, "one of rank 4 or less");
  const size_t axis = ops::ImageAxes(LayoutOf(d.m_DataLayout), 4).Channel();
  const size_t missing = 4 - x.Rank();
  layer.Give(L2Normalize(b, x, axis < missing ? Axes() : Axes{axis - missing}, d.m_Eps, layer.OutputType()));
}

void LowerLocalResponse(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::NormalizationDescriptor>();
  Require(d.m_NormMethodType == armnn::NormalizationAlgorithmMethod::LocalBrightness,
          "the method is {}; only LocalBrightness (0) is defined", static_cast<int>(d.m_NormMethodType));
  const Value x = layer.Input();
  x.RequireRank(4);
  const ops::ImageAxes image(LayoutOf(d.m_DataLayout), 4);
  const bool across = d.m_NormChannelType == armnn::NormalizationAlgorithmChannel::Across;
  const ops::LocalResponseOptions options = {d.m_NormSize / 2, d.m_NormSize / 2, d.m_K, d.m_Alpha, d.m_Beta};
  layer.Give(LocalResponseNormalize(b, x, across ? Axes{image.Channel()} : image.Spatial(), options,
                                    layer.OutputType()));
}

}  // namespace

Rules ReductionRules() {
  using armnn::LayerType;
  return {
      {LayerType::ArgMinMax, LowerArgMinMax},
      {LayerType::BatchNormalization, LowerBatchNormalization},
      {LayerType::InstanceNormalization, LowerInstanceNormalization},
      {LayerType::L2Normalization, LowerL2Normalization},
      {LayerType::LogSoftmax, LowerSoftmax<true>},
      {LayerType::Mean, LowerMean},
      {LayerType::Normalization, LowerLocalResponse},
      {LayerType::Reduce, LowerReduce},
      {LayerType::Softmax, LowerSoftmax<false>},
  };
}

}  // namespace clfuse::lowering
