// Wrong results and refused models that users of other OpenCL backends have met.

#include <doctest/doctest.h>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

using armnn::BinaryOperation;

Value Ramp(Trial& t, const Extents& shape) {
  std::vector<double> values(Info(shape).GetNumElements());
  const double step = (t.type == kU8 ? 255.0 : 1.0) / static_cast<double>(values.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = step * static_cast<double>(i);
  return t.net.Input(Data::Of(Info(shape, t.type), values));
}

// As converters store a model with half or dynamic-range weights.
Value ThroughDequantize(Trial& t, armnn::DataType stored, const Extents& shape, unsigned terms) {
  const Value compact = t.net.Constant(Trial{t.net, stored}.Weights(shape, terms));
  return t.net.Add(t.net->AddDequantizeLayer(), {compact}, Info({1}));
}

template <typename Descriptor>
Descriptor UnitStrides() {
  Descriptor d;
  d.m_DataLayout = kNhwc;
  d.m_StrideX = d.m_StrideY = 1;
  return d;
}

}  // namespace

TEST_SUITE("faults") {
  TEST_CASE("sums of halves do not overflow") {
    Network net;
    const Value x = net.Input(Data::Of(Info({1, 112, 112, 32}, kF16), {10}));
    net.Expect(net.Add(net->AddMeanLayer({{1, 2}, false}), {x}), {10}, "Mean");
    const auto global = PoolOf(armnn::PoolingAlgorithm::Average, {.size = {112, 112}});
    net.Expect(net.Add(net->AddPooling2dLayer(global), {x}), {10}, "average pooling");
    armnn::ReduceDescriptor sum;
    sum.m_vAxis = {1, 2};
    const Value share = net.Constant(Data::Of(Info({1}, kF16), {1.0 / 12544}));
    net.Expect(net.Binary(BinaryOperation::Mul, net.Add(net->AddReduceLayer(sum), {x}), share), {10},
               "Sum, then Mul");
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("padded convolutions never read what an arena held before") {
    Network net;
    for (const armnn::DataType type : {kF32, kF16}) {
      Trial t = {net, type};
      const Value narrow = net.Convolution(t.In({1, 17, 19, 3}), 33, 1);
      const Value wide = Convolve(t, narrow, {.pad = {1, 1, 1, 1}}, {35});
      const Value thin = net.Convolution(wide, 5, 1);
      net.Output(ConvolveTransposed(t, thin, {{3, 3}, {2, 2}, {0, 1, 0, 1}}, {3}), {}, {.half = 5e-3});
    }
    Settings clean = {.model_options = {{"GpuAcc", {{"FastMathEnabled", true}}}}};
    Settings poisoned = Poisoned();
    poisoned.model_options = clean.model_options;
    const std::vector<Data> expected = Session(net, clean).Run();
    const std::vector<Data> actual = Session(net, poisoned).Run();
    for (size_t i = 0; i < actual.size(); ++i) CHECK(actual[i].bytes == expected[i].bytes);
    CheckOutputs(net, actual, RunOnCpuRef(net));
  }

  TEST_CASE("convolutions around 512 filters") {
    Network net;
    const Value x = net.Input(Info({1, 14, 14, 256}));
    for (const unsigned channels : {511, 512, 513}) net.Output(net.Convolution(x, channels));
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("either operand may be the broadcast one") {
    const std::vector<std::pair<Extents, Extents>> pairs = {
        {{1, 10, 1}, {1, 10, 3}}, {{1, 10, 1}, {3}}, {{1, 1600, 1}, {384}}, {{8, 1}, {8, 16}}};
    constexpr Interval kDivisors = {0.5, 2};
    Network net;
    for (const auto& [small, large] : pairs) {
      const Value live = net.Input(Info(small), kDivisors);
      const Value other = net.Input(Info(large), kDivisors);
      net.Output(net.Binary(BinaryOperation::Mul, live, other));
      net.Output(net.Binary(BinaryOperation::Sub, net.Constant(Info(small)), other));
      net.Output(net.Binary(BinaryOperation::Div, other, live));
    }
    const Value image = net.Input(Info({1, 5, 2, 4}));
    net.Output(net.Binary(BinaryOperation::Sub, net.Input(Info({1, 5, 2, 1})), net.Convolution(image, 3)));
    net.Output(net.Binary(BinaryOperation::Div, net.Convolution(image, 8),
                          net.Constant(Info({5, 1, 1}), kDivisors)));
    net.Output(net.Binary(BinaryOperation::Mul, net.Convolution(image, 1), net.Constant(Info({6}))));
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("int8 weights with scales along any axis") {
    Network net;
    Trial t = {net, kS8};
    const Geometry same = {.pad = {1, 1, 1, 1}};
    for (const unsigned axis : {0, 1, 3}) {
      t.Check(Convolve(t, t.In({1, 6, 7, 8}), same, {.channels = 8, .bias = axis == 0, .scale_axis = axis}));
    }
    for (const unsigned axis : {3, 2}) {
      t.Check(ConvolveDepthwise(t, t.In({1, 6, 7, 8}), same,
                                {.channels = 2, .bias = axis == 3, .scale_axis = axis}));
    }
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("resizing gets its borders right") {
    const std::vector<std::pair<Extents, std::array<unsigned, 2>>> sizes = {
        {{1, 9, 9, 21}, {257, 257}}, {{1, 5, 1, 4}, {3, 4}}, {{1, 4, 5, 3}, {1, 3}}};
    const std::array types = {kF32, kF16, kU8};
    Network net;
    size_t turn = 0;
    for (const Sampling sampling : {Sampling::kPlain, Sampling::kAlignCorners, Sampling::kHalfPixel}) {
      for (const auto& [shape, target] : sizes) {
        // Each size meets each sampling and each type.
        Trial t = {net, types[(turn + turn / 3) % 3], "case " + std::to_string(turn)};
        ++turn;
        const Value x = Ramp(t, shape);
        const auto resized = [&](armnn::ResizeMethod method) {
          return net.Add(net->AddResizeLayer(ResizeTo(target[0], target[1], method, sampling)), {x});
        };
        t.Check(resized(armnn::ResizeMethod::Bilinear));
        t.Check(resized(armnn::ResizeMethod::NearestNeighbor), kExact);
      }
    }
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("ArgMinMax over 1001 classes takes the first of equals") {
    Network net;
    for (const armnn::DataType type : {kF32, kF16, kS8}) {
      const std::vector<double> few =
          Data::Random(Info({1, 1001}, kS32), net.Random(), Interval{-40, 40}).Stored();
      const Value x = net.Input(Data::Of(Info({1, 1001}, type), few));
      for (const armnn::DataType index : {kS32, kS64}) {
        armnn::ArgMinMaxDescriptor d;
        d.m_Function = index == kS32 ? armnn::ArgMinMaxFunction::Max : armnn::ArgMinMaxFunction::Min;
        net.Output(net.Add(net->AddArgMinMaxLayer(d), {x}, Info({1}, index)));
      }
    }
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("weights may come through Dequantize") {
    Network net;
    Trial t = {net, kF32};
    for (const armnn::DataType stored : {kF16, kS8}) {
      Value x = t.In({1, 6, 6, 4});
      x = net.Add(net->AddConvolution2dLayer(UnitStrides<armnn::Convolution2dDescriptor>()),
                  {x, ThroughDequantize(t, stored, {8, 3, 3, 4}, 36)});
      x = net.Add(net->AddDepthwiseConvolution2dLayer(UnitStrides<armnn::DepthwiseConvolution2dDescriptor>()),
                  {x, ThroughDequantize(t, stored, {1, 3, 3, 8}, 9)});
      net.Output(net.Add(net->AddFullyConnectedLayer({}), {x, ThroughDequantize(t, stored, {32, 5}, 32)}));
    }
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("weights that are an input may change between runs") {
    Network net;
    Trial t = {net, kF32};
    const Value x = Convolve(t, t.In({1, 6, 6, 4}), {}, {.channels = 8, .live = true});
    t.Check(ConvolveDepthwise(t, x, {}, {.live = true}));
    Session session(net, Poisoned());
    for (int run = 0; run < 2; ++run) {
      CheckOutputs(net, session.Run(), RunOnCpuRef(net));
      for (Data& input : net.Inputs()) input = Data::Random(input.info, net.Random());
    }
  }

  TEST_CASE("a skip connection and a shared constant span a layer on CpuRef") {
    for (const bool halves : {false, true}) {
      Network net;
      const Value weights = net.Constant(Info({4, 1, 1, 4}));
      const auto mix = [&](Value x) {
        return net.Add(net->AddConvolution2dLayer(UnitStrides<armnn::Convolution2dDescriptor>()),
                       {x, weights});
      };
      const Value before = mix(net.Input(Info({1, 5, 7, 4})));
      net.Output(net.Binary(BinaryOperation::Add, mix(net.OnCpuRef(before)), before), {},
                 {.single = halves ? 5e-3 : 2e-5});
      Settings settings = Poisoned();
      settings.backends = {"GpuAcc", "CpuRef"};
      settings.reduce_to_half = halves;
      CheckAgainstCpuRef(net, settings);
    }
  }
}

}  // namespace clfuse::test
