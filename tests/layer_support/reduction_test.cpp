#include <doctest/doctest.h>

#include <armnn/TypesUtils.hpp>
#include <limits>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

using armnn::PoolingAlgorithm;
using armnn::ReduceOperation;
constexpr auto kCountPadding = armnn::PaddingMethod::IgnoreValue;
constexpr auto kSkipPadding = armnn::PaddingMethod::Exclude;
constexpr auto kCeiling = armnn::OutputShapeRounding::Ceiling;

Case PoolCase(std::string name, std::vector<armnn::DataType> types, const Extents& nhwc,
              const armnn::Pooling2dDescriptor& d) {
  return {std::move(name), std::move(types), [=](Trial& t) {
            t.Check(t.Add(t.net->AddPooling2dLayer(d), {t.In(InLayout(nhwc, d.m_DataLayout))}),
                    d.m_PoolType == PoolingAlgorithm::Max ? kExact : Tolerance());
          }};
}

Case Pool3dCase(PoolingAlgorithm algorithm, std::vector<armnn::DataType> types, armnn::DataLayout layout) {
  armnn::Pooling3dDescriptor d;
  d.m_PoolType = algorithm;
  d.m_DataLayout = layout;
  d.m_PoolDepth = d.m_PoolWidth = d.m_StrideY = 2;
  d.m_PoolHeight = 3;
  d.m_StrideZ = d.m_StrideX = d.m_PadFront = d.m_PadBottom = d.m_PadRight = 1;
  return {std::string("3D pooling ") + armnn::GetPoolingAlgorithmAsCString(algorithm), std::move(types),
          [=](Trial& t) {
            t.Computes(t.net->AddPooling3dLayer(d), {t.In({2, 3, 4, 5, 6})});
          }};
}

Case ReduceCase(ReduceOperation operation, std::vector<armnn::DataType> types, const Extents& shape,
                Extents axes, bool keep) {
  armnn::ReduceDescriptor d;
  d.m_ReduceOperation = operation;
  d.m_vAxis = std::move(axes);
  d.m_KeepDims = keep;
  return {std::string("Reduce ") + armnn::GetReduceOperationAsCString(operation), std::move(types),
          [=](Trial& t) { t.Computes(t.net->AddReduceLayer(d), {t.In(shape)}, 6); }};
}

armnn::IConnectableLayer* ArgLayer(Trial& t, armnn::ArgMinMaxFunction function, int axis) {
  armnn::ArgMinMaxDescriptor d;
  d.m_Function = function;
  d.m_Axis = axis;
  return t.net->AddArgMinMaxLayer(d);
}

armnn::SoftmaxDescriptor SoftmaxAlong(int axis, float beta) {
  armnn::SoftmaxDescriptor d;
  d.m_Axis = axis;
  d.m_Beta = beta;
  return d;
}

Case SoftmaxCase(std::vector<armnn::DataType> types, const Extents& shape, int axis, float beta) {
  return {"Softmax along " + std::to_string(axis), std::move(types), [=](Trial& t) {
            // The host forces this quantization on QAsymmU8.
            const armnn::TensorInfo result = t.type == kU8 ? Info({1}, kU8, 1.0F / 256) : t.Result(1);
            t.Check(t.Add(t.net->AddSoftmaxLayer(SoftmaxAlong(axis, beta)), {t.In(shape, Interval{-6, 6})},
                          result));
          }};
}

armnn::IConnectableLayer* ResponseLayer(Trial& t, armnn::NormalizationAlgorithmChannel channel,
                                        armnn::DataLayout layout) {
  armnn::NormalizationDescriptor d;
  d.m_NormChannelType = channel;
  d.m_DataLayout = layout;
  d.m_NormSize = 3;
  d.m_Alpha = 0.5F;
  d.m_Beta = 1;
  d.m_K = 1.5F;
  if (channel == armnn::NormalizationAlgorithmChannel::Across) d.m_Beta = 0.75F;
  return t.net->AddNormalizationLayer(d);
}

Case BatchNormCase(std::vector<armnn::DataType> types, armnn::DataLayout layout) {
  return {std::string("BatchNormalization ") + armnn::GetDataLayoutName(layout), std::move(types),
          [=](Trial& t) {
            armnn::BatchNormalizationDescriptor d;
            d.m_DataLayout = layout;
            d.m_Eps = 0.01F;
            const armnn::TensorInfo vector = Info({6}, t.type);
            const double zero = vector.GetQuantizationOffset();
            const double one = 1 / vector.GetQuantizationScale();
            const auto& variance = t.net.Hold(vector, Interval{zero + one, zero + 1.5 * one});
            const auto& mean = t.net.Hold(vector);
            const auto& beta = t.net.Hold(vector);
            const auto& gamma = t.net.Hold(vector);
            t.Computes(t.net->AddBatchNormalizationLayer(d, mean, variance, beta, gamma),
                       {t.In(InLayout({2, 3, 5, 6}, layout))}, 6);
          }};
}

Case InstanceNormCase(std::vector<armnn::DataType> types, armnn::DataLayout layout) {
  armnn::InstanceNormalizationDescriptor d;
  d.m_DataLayout = layout;
  d.m_Gamma = 0.7F;
  d.m_Beta = -0.2F;
  d.m_Eps = 1e-3F;
  return {std::string("InstanceNormalization ") + armnn::GetDataLayoutName(layout), std::move(types),
          [=](Trial& t) {
            t.Computes(t.net->AddInstanceNormalizationLayer(d), {t.In({2, 5, 7, 6}, Interval{1, 3})});
          }};
}

Case L2NormCase(std::vector<armnn::DataType> types, const Extents& shape, armnn::DataLayout layout) {
  armnn::L2NormalizationDescriptor d;
  d.m_DataLayout = layout;
  d.m_Eps = 0.1F;
  return {"L2Normalization of rank " + std::to_string(shape.size()), std::move(types),
          [=](Trial& t) { t.Computes(t.net->AddL2NormalizationLayer(d), {t.In(shape)}, 1); }};
}

}  // namespace

Cases ReductionCases() {
  using Response = armnn::NormalizationAlgorithmChannel;
  return {
      PoolCase("maximum pooling", {kF32, kU8}, {2, 9, 8, 6},
               PoolOf(PoolingAlgorithm::Max, {{3, 3}, {2, 2}, {1, 1, 0, 1}})),
      PoolCase("maximum pooling over padding alone", {kF32}, {1, 4, 5, 3},
               PoolOf(PoolingAlgorithm::Max, {.size = {2, 2}, .pad = {3, 0, 2, 1}, .layout = kNchw})),
      PoolCase("average pooling", {kF32, kS8}, {1, 7, 9, 8},
               PoolOf(PoolingAlgorithm::Average, {.pad = {1, 1, 1, 1}})),
      PoolCase("average pooling that counts padding, rounded up", {kF32}, {2, 8, 6, 5},
               PoolOf(PoolingAlgorithm::Average, {{3, 4}, {2, 3}, {1, 1, 2, 0}}, kCountPadding, kCeiling)),
      PoolCase("L2 pooling, rounded up", {kF32, kS16}, {1, 6, 7, 3},
               PoolOf(PoolingAlgorithm::L2, {.stride = {2, 3}, .layout = kNchw}, kSkipPadding, kCeiling)),
      PoolCase("global pooling by strides of 0", {kF32}, {2, 13, 11, 20},
               PoolOf(PoolingAlgorithm::Average, {{13, 11}, {0, 0}})),
      Pool3dCase(PoolingAlgorithm::Max, {kF32}, armnn::DataLayout::NDHWC),
      Pool3dCase(PoolingAlgorithm::Average, {kU8}, armnn::DataLayout::NCDHW),
      Pool3dCase(PoolingAlgorithm::L2, {kF16}, armnn::DataLayout::NDHWC),

      ReduceCase(ReduceOperation::Sum, {kF32, kS32}, {3, 4, 5, 6}, {3, 1}, false),
      ReduceCase(ReduceOperation::Max, {kF32, kS8}, {7, 301}, {1}, true),
      ReduceCase(ReduceOperation::Min, {kF32}, {2, 3, 4, 15}, {0, 2}, true),
      ReduceCase(ReduceOperation::Prod, {kF32}, {4, 9}, {0}, false),
      ReduceCase(ReduceOperation::Mean, {kF32}, {5, 6, 7}, {}, false),
      {"Mean",
       {kF32, kU8},
       [](Trial& t) {
         t.Computes(t.net->AddMeanLayer({{1, 2}, true}), {t.In({2, 7, 7, 13})}, 1);
       }},
      {"ArgMax",
       {kF32, kS32},
       [](Trial& t) {
         t.Check(t.Add(ArgLayer(t, armnn::ArgMinMaxFunction::Max, -1), {t.In({3, 5, 21})}, Info({1}, kS32)));
       }},
      {"ArgMin",
       {kF32},
       [](Trial& t) {
         t.Check(
             t.Add(ArgLayer(t, armnn::ArgMinMaxFunction::Min, 1), {t.In({2, 37, 3, 4})}, Info({1}, kS64)));
       }},
      {"ArgMax with NaN and infinities",
       {kF32},
       [](Trial& t) {
         const double nan = std::numeric_limits<double>::quiet_NaN();
         const double low = -std::numeric_limits<double>::infinity();
         const Value x =
             t.net.Input(Data::Of(Info({4, 3}), {nan, 1, 2, 1, nan, 2, nan, nan, nan, low, low, low}));
         t.Check(t.Add(ArgLayer(t, armnn::ArgMinMaxFunction::Max, 1), {x}, Info({1}, kS32)));
       }},

      SoftmaxCase({kF32, kU8}, {3, 101}, -1, 1),
      SoftmaxCase({kF32}, {2, 5, 3, 4}, 1, 0.6F),
      SoftmaxCase({kF16}, {7, 2, 1, 2, 3}, 0, 2),
      {"Softmax of large numbers",
       {kF32},
       [](Trial& t) {
         t.Check(t.net.Add(t.net->AddSoftmaxLayer({}), {t.net.Input(Info({2, 9}), Interval{9990, 10000})}));
       }},
      {"LogSoftmax",
       {kF32},
       [](Trial& t) {
         t.Computes(t.net->AddLogSoftmaxLayer(SoftmaxAlong(-2, 1.5F)), {t.In({2, 11, 3})}, 9);
       }},
      BatchNormCase({kF32}, kNhwc),
      BatchNormCase({kU8}, kNchw),
      InstanceNormCase({kF32}, kNhwc),
      InstanceNormCase({kF16}, kNchw),
      L2NormCase({kF32, kS8}, {2, 3, 4, 9}, kNhwc),
      L2NormCase({kF32}, {5, 3, 4}, kNchw),
      L2NormCase({kF32}, {3, 4}, kNchw),
      {"Normalization across channels",
       {kF32},
       [](Trial& t) {
         t.Check(t.Add(ResponseLayer(t, Response::Across, kNhwc), {t.In({2, 3, 4, 7})}));
       }},
      {"Normalization within channels",
       {kF32},
       [](Trial& t) {
         t.Check(t.Add(ResponseLayer(t, Response::Within, kNchw), {t.In({1, 2, 5, 6})}));
       }},
      {"Normalization within NHWC channels, which CpuRef reads as NCHW",
       {kF32},
       [](Trial& t) {
         const Value x = t.net.Input(Data::Of(Info({1, 2, 1, 2}), {1, 3, 2, 0}));
         t.net.Expect(t.Add(ResponseLayer(t, Response::Within, kNhwc), {x}), {0.25, 0.5, 0.5, 0}, t.name);
       }},
  };
}

TEST_SUITE("reduction") {
  TEST_CASE("pooling, reductions and normalisations") { CheckCases(ReductionCases()); }
}

}  // namespace clfuse::test
