#include <doctest/doctest.h>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

Case FilterCase(std::string name, std::vector<armnn::DataType> types, decltype(Convolve)* add,
                const Extents& nhwc, Geometry geometry, Filter filter) {
  return {std::move(name), std::move(types),
          [=](Trial& t) { t.Check(add(t, t.In(InLayout(nhwc, geometry.layout)), geometry, filter)); }};
}

void Convolve3d(Trial& t, armnn::DataLayout layout) {
  armnn::Convolution3dDescriptor d;
  d.m_DataLayout = layout;
  d.m_BiasEnabled = true;
  d.m_StrideZ = d.m_DilationY = d.m_PadLeft = d.m_PadBack = 2;
  d.m_PadTop = 1;
  const Value x = t.In(layout == armnn::DataLayout::NDHWC ? Extents{2, 5, 6, 4, 3} : Extents{2, 3, 5, 6, 4});
  const Data weights = t.Weights({3, 2, 3, 3, 5}, 54);
  t.Computes(t.net->AddConvolution3dLayer(d),
             {x, t.net.Constant(weights), t.net.Constant(t.Bias(x, weights.info, 5))});
}

void ConnectFully(Trial& t, const Extents& shape, unsigned depth, unsigned channels, bool transposed,
                  bool live) {
  armnn::FullyConnectedDescriptor d;
  d.m_BiasEnabled = true;
  d.m_TransposeWeightMatrix = transposed;
  d.m_ConstantWeights = !live;
  const Value x = t.In(shape);
  const Data weights = t.Weights(transposed ? Extents{channels, depth} : Extents{depth, channels}, depth);
  const auto source = [&](const Data& data) { return live ? t.net.Input(data) : t.net.Constant(data); };
  t.Computes(t.net->AddFullyConnectedLayer(d),
             {x, source(weights), source(t.Bias(x, weights.info, channels))});
}

Case MatMulCase(std::string name, std::vector<armnn::DataType> types, const Extents& x, const Extents& y,
                const armnn::BatchMatMulDescriptor& d = {}) {
  return {std::move(name), std::move(types), [=](Trial& t) {
            t.Computes(t.net->AddBatchMatMulLayer(d), {t.In(x), t.In(y)}, 12);
          }};
}

}  // namespace

Cases ConvolutionCases() {
  return {
      FilterCase("3x3 SAME", {kF32, kU8, kF16}, Convolve, {1, 9, 11, 5}, {.pad = {1, 1, 1, 1}}, {7}),
      FilterCase("1x1 of a batch", {kF32, kS8}, Convolve, {3, 5, 7, 16}, {.size = {1, 1}}, {12}),
      FilterCase("strided, dilated, unevenly padded", {kF32}, Convolve, {2, 13, 10, 3},
                 {{3, 2}, {2, 3}, {2, 0, 1, 3}, {2, 3}}, {.channels = 9, .bias = false}),
      FilterCase("padding wider than the window", {kF32}, Convolve, {1, 2, 3, 4},
                 {{2, 2}, {1, 1}, {3, 3, 3, 3}}, {4}),
      FilterCase("a window as large as the image", {kF32}, Convolve, {1, 7, 7, 24}, {.size = {7, 7}}, {1}),
      FilterCase("NCHW", {kF32}, Convolve, {2, 6, 9, 5}, {{2, 3}, {1, 2}, {1, 0, 1, 1}, {1, 1}, kNchw}, {6}),
      FilterCase("live weights and bias", {kF32, kS8}, Convolve, {1, 6, 5, 8}, {},
                 {.channels = 5, .live = true}),
      FilterCase("NCHW, scales per channel", {kU8}, Convolve, {1, 5, 5, 6}, {.layout = kNchw},
                 {.channels = 7, .scale_axis = 0}),
      FilterCase("sums beyond 32 bits", {kS16}, Convolve, {1, 4, 5, 33}, {}, {6}),
      {"sums beyond 32 bits, of one sign",
       {kS16},
       [](Trial& t) {
         armnn::Convolution2dDescriptor d;
         d.m_DataLayout = kNhwc;
         d.m_StrideX = d.m_StrideY = 1;
         const armnn::TensorInfo info = Info({1, 3, 3, 8}, kS16, 1.0F / 32768);
         const std::vector<Value> inputs = {t.net.Input(Data::Of(info, {-32768})),
                                            t.net.Constant(Data::Of(info, {-32768}))};
         t.net.Expect(t.Add(t.net->AddConvolution2dLayer(d), inputs, Info({1}, kS16, 1)), {72}, t.name,
                      kExact);
       }},
      {"float data with int8 weights",
       {kF32},
       [](Trial& t) {
         armnn::Convolution2dDescriptor d;
         d.m_DataLayout = kNhwc;
         d.m_StrideX = d.m_StrideY = 1;
         const Value x = t.net.Input(Data::Of(Info({1, 1, 2, 2}), {1, 2, -0.5, 4}));
         const Value weights =
             t.net.Constant(Data::Of({{2, 1, 1, 2}, kSym8, std::vector{0.5F, 0.25F}, 0}, {2, -4, 8, 12}));
         t.net.Expect(t.Add(t.net->AddConvolution2dLayer(d), {x, weights}), {-3, 8, -8.5, 11}, t.name);
       }},

      FilterCase("depthwise 3x3 SAME", {kF32, kU8}, ConvolveDepthwise, {1, 9, 7, 12}, {.pad = {1, 1, 1, 1}},
                 {1}),
      FilterCase("depthwise 5x4, strided and dilated, multiplier 3", {kF32, kS16}, ConvolveDepthwise,
                 {2, 12, 11, 5}, {{5, 4}, {2, 1}, {2, 1, 0, 3}, {1, 2}}, {.channels = 3, .bias = false}),
      FilterCase("depthwise NCHW, multiplier 2", {kF32, kS8}, ConvolveDepthwise, {2, 6, 7, 3},
                 {.size = {2, 3}, .pad = {1, 0, 1, 1}, .layout = kNchw}, {.channels = 2, .scale_axis = 3}),
      FilterCase("depthwise NCHW, live weights", {kF32, kU8}, ConvolveDepthwise, {1, 5, 6, 4},
                 {.size = {3, 2}, .layout = kNchw}, {.live = true, .scale_axis = 3}),

      FilterCase("transposed 3x3, stride 2", {kF32, kU8}, ConvolveTransposed, {1, 4, 5, 5},
                 {{3, 3}, {2, 2}, {0, 1, 0, 1}}, {.channels = 6, .scale_axis = 0}),
      FilterCase("transposed, stride wider than the window", {kF32, kS8}, ConvolveTransposed, {2, 3, 4, 3},
                 {{2, 5}, {3, 2}, {1, 0, 3, 2}}, {.channels = 4, .bias = false}),
      FilterCase("transposed NCHW, stride 1", {kF32}, ConvolveTransposed, {1, 4, 3, 4},
                 {.size = {3, 2}, .pad = {1, 1, 0, 0}, .layout = kNchw}, {3}),

      {"3D NDHWC", {kF32}, [](Trial& t) { Convolve3d(t, armnn::DataLayout::NDHWC); }},
      {"3D NCDHW", {kS8}, [](Trial& t) { Convolve3d(t, armnn::DataLayout::NCDHW); }},
  };
}

Cases MatrixCases() {
  return {
      {"FullyConnected of one row",
       {kF32, kU8},
       [](Trial& t) {
         ConnectFully(t, {1, 131}, 131, 37, true, false);
       }},
      {"FullyConnected of images",
       {kF32, kS16},
       [](Trial& t) {
         ConnectFully(t, {5, 3, 2, 4}, 24, 10, false, false);
       }},
      {"FullyConnected with live weights",
       {kF32},
       [](Trial& t) {
         ConnectFully(t, {3, 17}, 17, 9, true, true);
       }},
      {"FullyConnected with scales per channel, which CpuRef refuses",
       {kS8},
       [](Trial& t) {
         armnn::FullyConnectedDescriptor d;
         d.m_TransposeWeightMatrix = true;
         const Value x = t.net.Input(Data::Of(Info({1, 3}, kS8, 0.5F, -7), {-5, -3, -13}));
         const Value weights =
             t.net.Constant(Data::Of({{2, 3}, kSym8, std::vector{1.0F, 0.1F}, 0}, {1, 2, 3, 100, 50, -10}));
         t.net.Expect(t.Add(t.net->AddFullyConnectedLayer(d), {x, weights}, Info({1}, kS8, 1, 2)), {-2, 25},
                      t.name, kExact);
       }},
      MatMulCase("BatchMatMul", {kF32, kS8}, {3, 7, 19}, {3, 19, 5}),
      {"BatchMatMul with a batch of constant matrices",
       {kF32, kU8},
       [](Trial& t) {
         t.Computes(t.net->AddBatchMatMulLayer({}), {t.In({2, 3, 40, 19}), t.Const({2, 3, 19, 37})}, 12);
       }},
      MatMulCase("BatchMatMul, both broadcast", {kF32}, {2, 1, 5, 8}, {1, 3, 8, 12}),
      MatMulCase("BatchMatMul, Y transposed", {kF32}, {1, 1, 5, 6}, {2, 3, 9, 6}, {false, true}),
      {"BatchMatMul, ranks differ, which CpuRef mishandles",
       {kF32},
       [](Trial& t) {
         const Value x = t.net.Input(Data::Of(Info({2, 1, 2}), {1, 2, 3, 4}));
         const Value y = t.net.Input(Data::Of(Info({2, 3}), {1, 0, -1, 2, 5, 1}));
         t.net.Expect(t.Add(t.net->AddBatchMatMulLayer({}), {x, y}), {5, 10, 1, 11, 20, 1}, t.name);
       }},
      MatMulCase("BatchMatMul, X transposed", {kF16}, {11, 6}, {11, 4}, {true, false}),
      MatMulCase("BatchMatMul NHWC", {kF32}, {2, 4, 5, 3}, {2, 6, 5, 3},
                 {false, true, false, false, kNhwc, kNhwc}),
      MatMulCase("BatchMatMul, small adjoints", {kF32}, {2, 3, 3}, {2, 3, 3}, {false, false, true, true}),
      MatMulCase("BatchMatMul, an adjoint by elimination", {kF32}, {2, 5, 5}, {1, 5, 3},
                 {false, false, true, false}),
  };
}

TEST_SUITE("convolution") {
  TEST_CASE("convolutions") { CheckCases(ConvolutionCases()); }
  TEST_CASE("matrix products") { CheckCases(MatrixCases()); }
}

}  // namespace clfuse::test
