// Results that the definition of a layer fixes, whatever CpuRef or a driver's library makes of them.

#include <doctest/doctest.h>

#include <limits>
#include <numeric>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

Value Given(Network& net, const std::vector<double>& numbers) {
  return net.Input(Data::Of(Info({static_cast<unsigned>(numbers.size())}), numbers));
}

Value CastTo(Network& net, Value x, armnn::DataType type) {
  return net.Add(net->AddCastLayer(), {x}, Info({1}, type));
}

// Along one row, with a stride of 2.
Value Spread(Network& net, const std::vector<double>& row, const std::vector<double>& weights) {
  armnn::TransposeConvolution2dDescriptor d;
  d.m_DataLayout = kNhwc;
  d.m_StrideX = 2;
  d.m_StrideY = 1;
  const auto image = [](const std::vector<double>& numbers) {
    return Data::Of(Info({1, 1, static_cast<unsigned>(numbers.size()), 1}), numbers);
  };
  return net.Add(net->AddTransposeConvolution2dLayer(d, net.Hold(image(weights)), armnn::EmptyOptional()),
                 {net.Input(image(row))});
}

}  // namespace

TEST_SUITE("faults") {
  TEST_CASE("powers and quotients that a float holds are exact") {
    using armnn::BinaryOperation;
    Network net;
    const auto power = [&](Value base, Value exponent) {
      return CastTo(net, net.Binary(BinaryOperation::Power, base, exponent), kS32);
    };
    const auto constant = [&](double number) { return net.Constant(Data::Of(Info({1}), {number})); };
    net.Expect(power(Given(net, {5, 625, 3, -7}), Given(net, {2, 0.5, 10, 3})), {25, 25, 59049, -343},
               "powers");
    net.Expect(power(Given(net, {5, 11, -13}), constant(2)), {25, 121, 169}, "squares");
    net.Expect(power(Given(net, {625, 49, 10201}), constant(0.5)), {25, 7, 101}, "roots");

    std::vector<double> numbers(128);
    std::iota(numbers.begin(), numbers.end(), 1);
    const Value quotients = net.Binary(BinaryOperation::Div, Given(net, numbers), Given(net, numbers));
    net.Expect(net.Add(net->AddFloorLayer(), {quotients}), {1}, "quotients", kExact);
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("a float32 product of what were halves is not narrowed") {
    Network net;
    const Value x = CastTo(net, net.Input(Data::Of(Info({64, 256}, kF16), {300})), kF32);
    const Value weights = CastTo(net, net.Input(Data::Of(Info({256, 128}, kF16), {1.0 / 256})), kF32);
    const Value squares = net.Activation(x, armnn::ActivationFunction::Square);
    net.Expect(net.Add(net->AddBatchMatMulLayer({}), {squares, weights}), {90000});
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("a transposed convolution multiplies nothing by an inserted zero") {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    Network net;
    net.Expect(Spread(net, {kInfinity, 1}, {1, 1, 1}), {kInfinity, kInfinity, kInfinity, 1, 1}, "in the data",
               kExact);
    net.Expect(Spread(net, {1, 2}, {kInfinity, 1, 1, 1}), {kInfinity, 1, kInfinity, 3, 2, 2},
               "in the weights", kExact);
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("the mean of a constant quantized image is that constant") {
    Network net;
    const Value image = net.Input(Data::Of(Info({1, 2160, 3840, 3}, kS8, 0.0123F, -128), {101}));
    net.Expect(net.Add(net->AddMeanLayer({{1, 2}, false}), {image}), {101}, "Mean", kExact);
    const auto global = PoolOf(armnn::PoolingAlgorithm::Average, {.size = {2160, 3840}});
    net.Expect(net.Add(net->AddPooling2dLayer(global), {image}), {101}, "average pooling", kExact);
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("an int16 model has Signed64 biases") {
    Network net;
    const Value x = net.Input(Data::Of(Info({1, 1, 1, 2}, kS16, 0x1p-20F), {16384, -8192}));
    const Value weights = net.Constant(Data::Of(Info({2, 1, 1, 2}, kSym8, 0x1p-10F), {64, 0, 0, 64}));
    // Past 32 bits, and so 8 and -16 as real numbers.
    const Value bias = net.Constant(Data::Of(Info({2}, kS64, 0x1p-30F), {0x1p33, -0x1p34}));
    const armnn::TensorInfo like = Info({1}, kS16, 0x1p-10F);
    armnn::Convolution2dDescriptor convolution;
    convolution.m_DataLayout = kNhwc;
    convolution.m_BiasEnabled = true;
    net.Expect(net.Add(net->AddConvolution2dLayer(convolution), {x, weights, bias}, like), {8193, -16385},
               "Convolution2d", kExact);
    armnn::FullyConnectedDescriptor dense;
    dense.m_BiasEnabled = true;
    const Value matrix = net.Constant(Data::Of(Info({2, 2}, kSym8, 0x1p-10F), {64, 0, 0, 64}));
    net.Expect(net.Add(net->AddFullyConnectedLayer(dense), {net.Reshape(x, {1, 2}), matrix, bias}, like),
               {8193, -16385}, "FullyConnected", kExact);
    CheckAgainstCpuRef(net, Poisoned());
  }
}

}  // namespace clfuse::test
