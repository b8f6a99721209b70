// Results that are zero by definition. CpuRef and a kernel each leave their own rounding there, so neither is
// a reference for the other: the bound is the last bits of the operands.

#include <doctest/doctest.h>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

// The last bit of a float just below one.
constexpr double kLastBit = 0x1p-24;

Value MeanAlong(Network& net, Value x, const Extents& axes) {
  return net.Add(net->AddMeanLayer({axes, true}), {x});
}

Value NormalizedImage(Network& net, Value x) {
  armnn::InstanceNormalizationDescriptor d;
  d.m_DataLayout = kNhwc;
  d.m_Eps = 0.5F;
  return net.Add(net->AddInstanceNormalizationLayer(d), {x});
}

}  // namespace

TEST_SUITE("reduction") {
  TEST_CASE("terms that cancel leave no more than their rounding") {
    Network net;
    const Value equal = net.Input(Data::Of(Info({1, 1, 3, 1}), {0.0437}));
    net.Expect(NormalizedImage(net, equal), {0}, "equal values, normalized", {.absolute = 1e-8});

    const Value normalized = NormalizedImage(net, net.Input(Info({3, 5, 9, 4})));
    net.Expect(MeanAlong(net, normalized, {1, 2}), {0}, "the mean of a normalized image",
               {.absolute = 4 * kLastBit});

    const Value copies =
        net.Add(net->AddTileLayer(armnn::TileDescriptor({3, 1})), {net.Input(Info({1, 144}))});
    net.Expect(net.Binary(armnn::BinaryOperation::Sub, copies, MeanAlong(net, copies, {0})), {0},
               "copies less their mean", {.absolute = 4 * kLastBit});
    CheckAgainstCpuRef(net, Poisoned());
  }

  TEST_CASE("a half that is fused away is the same half for all its readers") {
    using enum armnn::BinaryOperation;
    using enum armnn::ActivationFunction;
    Network net;
    const Value equal = net.Input(Data::Of(Info({1, 2}), {100.03}));
    const Value deviation = net.Binary(Sub, equal, MeanAlong(net, equal, {1}));
    const Value variance = MeanAlong(net, net.Binary(Mul, deviation, deviation), {1});
    const Value spread = net.Activation(net.Activation(variance, Linear, 1, 1e-5F), Sqrt);
    net.Expect(net.Binary(Div, deviation, spread), {0}, "layer normalization of equal values", kExact);

    const Value x = net.Input(Data::Of(Info({1, 2}), {3.3, 4.3}));
    armnn::ReduceDescriptor least;
    least.m_ReduceOperation = armnn::ReduceOperation::Min;
    least.m_KeepDims = true;
    least.m_vAxis = {1};
    net.Expect(net.Activation(net.Binary(Sub, x, net.Add(net->AddReduceLayer(least), {x})), Sqrt), {0, 1},
               "the root of the distance from the least", {.single = 2e-3});
    Settings settings = Poisoned();
    settings.reduce_to_half = true;
    CheckAgainstCpuRef(net, settings);
  }
}

}  // namespace clfuse::test
