#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

constexpr Geometry kSame = {.pad = {1, 1, 1, 1}};

// Checks the results, and counts the layers that took Winograd's two further launches.
int WinogradLayersOf(const Network& net) {
  const auto launches = [&](const char* fast_math) {
    Session session(net,
                    Poisoned({{"CLFUSE_FAST_MATH_ENABLED", fast_math}, {"CLFUSE_DEVICE_FAMILY", "cpu"}}));
    CheckOutputs(net, session.Run(), RunOnCpuRef(net));
    return nlohmann::json::parse(session.Report()).at("launches").get<int>();
  };
  return (launches("on") - launches("off")) / 2;
}

}  // namespace

TEST_SUITE("winograd") {
  TEST_CASE("with FastMathEnabled, 3x3 convolutions of any size, padding and layout take Winograd's form") {
    Network net;
    Trial t = {net, kF32};
    const Value x = t.In({2, 21, 24, 32});
    const Value rectified = net.Activation(Convolve(t, x, kSame, {32}), armnn::ActivationFunction::ReLu);
    t.Check(net.Binary(armnn::BinaryOperation::Add, rectified, x));
    t.Check(Convolve(t, t.In({1, 31, 28, 19}), {.pad = {0, 2, 0, 0}}, {21}));
    t.Check(Convolve(t, t.In({1, 16, 30, 31}), {.pad = {1, 1, 1, 1}, .layout = kNchw}, {17}));
    Trial halves = {net, kF16};
    halves.Check(Convolve(halves, halves.In({1, 25, 25, 24}), {}, {32}));
    CHECK(WinogradLayersOf(net) == 4);
  }

  TEST_CASE("other convolutions stay direct") {
    Network net;
    Trial t = {net, kF32};
    const Value x = t.In({1, 20, 20, 16});
    t.Check(Convolve(t, x, {.stride = {1, 2}}, {16}));
    t.Check(Convolve(t, x, {.dilation = {2, 1}}, {16}));
    t.Check(Convolve(t, x, kSame, {.channels = 16, .live = true}));
    Trial bytes = {net, kS8};
    bytes.Check(Convolve(bytes, bytes.In({1, 20, 20, 16}), kSame, {16}));
    CHECK(WinogradLayersOf(net) == 0);
  }
}

}  // namespace clfuse::test
