// That the lowerings are written so that fusion reaches them.

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

using armnn::BinaryOperation;

// Also checks the results.
int LaunchesOf(const Network& net) {
  Session session(net, Poisoned());
  CheckOutputs(net, session.Run(), RunOnCpuRef(net));
  return nlohmann::json::parse(session.Report()).at("launches").get<int>();
}

}  // namespace

TEST_SUITE("fusion") {
  TEST_CASE("a LayerNorm of primitives is one launch") {
    Network net;
    const auto mean = [&](Value value) { return net.Add(net->AddMeanLayer({{2}, true}), {value}); };
    const Value x = net.Input(Info({2, 9, 72}));
    const Value center = mean(x);
    const Value variance = mean(net.Binary(BinaryOperation::SqDiff, x, center));
    const Value padded =
        net.Binary(BinaryOperation::Add, variance, net.Constant(Data::Of(Info({1}), {1e-5})));
    const Value inverse = net.Add(net->AddElementwiseUnaryLayer(armnn::UnaryOperation::Rsqrt), {padded});
    const Value gain = net.Binary(BinaryOperation::Mul, inverse, net.Constant(Info({72})));
    const Value shift = net.Binary(BinaryOperation::Sub, net.Constant(Info({72})),
                                   net.Binary(BinaryOperation::Mul, center, gain));
    net.Output(net.Binary(BinaryOperation::Add, net.Binary(BinaryOperation::Mul, x, gain), shift));
    CHECK(LaunchesOf(net) == 1);
  }

  TEST_CASE("conversions after a convolution take no launch") {
    Network net;
    const Value x = net.Activation(net.Convolution(net.Input(Info({1, 9, 9, 8}, kU8)), 12),
                                   armnn::ActivationFunction::ReLu);
    const Value requantized = net.Add(net->AddQuantizeLayer(), {x}, Info({1}, kS8));
    const Value real = net.Add(net->AddDequantizeLayer(), {requantized}, Info({1}));
    net.Output(net.Add(net->AddCastLayer(), {real}, Info({1}, kF16)), {}, {.absolute = 0.017});
    CHECK(LaunchesOf(net) == 1);
  }

  TEST_CASE("ReduceFp32ToFp16 halves a GPU's arena and takes no launch") {
    Network net;
    const Value x = net.Convolution(net.Convolution(net.Input(Info({1, 32, 32, 4})), 32), 4);
    net.Output(x, {}, {.single = 5e-3});
    const std::vector<Data> reference = RunOnCpuRef(net);
    const auto report = [&](bool halves) {
      Session session(net, {.environment = {{"CLFUSE_DEVICE_FAMILY", "mali"}}, .reduce_to_half = halves});
      CheckOutputs(net, session.Run(), reference);
      return nlohmann::json::parse(session.Report());
    };
    const nlohmann::json singles = report(false);
    const nlohmann::json halves = report(true);
    CHECK(halves.at("arena_bytes").get<int>() * 2 == singles.at("arena_bytes").get<int>());
    CHECK(halves.at("launches") == singles.at("launches"));
  }

  TEST_CASE("transposes around attention take no launch") {
    Network net;
    const auto heads = [&] {
      const Value split = net.Reshape(net.Input(Info({1, 19, 32})), {1, 19, 4, 8});
      return net.Add(net->AddTransposeLayer({{0, 2, 1, 3}}), {split});
    };
    const Value scores = net.Add(net->AddBatchMatMulLayer({false, true}), {heads(), heads()});
    const Value scaled = net.Binary(BinaryOperation::Mul, scores, net.Constant(Data::Of(Info({1}), {0.35})));
    const Value mixed =
        net.Add(net->AddBatchMatMulLayer({}), {net.Add(net->AddSoftmaxLayer({}), {scaled}), heads()});
    net.Output(net.Reshape(net.Add(net->AddTransposeLayer({{0, 2, 1, 3}}), {mixed}), {1, 19, 32}));
    CHECK(LaunchesOf(net) <= 3);
  }
}

}  // namespace clfuse::test
