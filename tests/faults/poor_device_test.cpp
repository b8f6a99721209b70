// The test driver refuses whatever exceeds the limits that it reports.
#include <doctest/doctest.h>

#include "support/error.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/application.hpp"
#include "tests/harness/session.hpp"

namespace clfuse::test {
namespace {

constexpr uint32_t kMaxAllocationQuery = 0x1010;
constexpr uint32_t kMaxArgumentBytesQuery = 0x1017;

Value Softmax(Network& network, Value x) { return network.Add(network->AddSoftmaxLayer({}), {x}); }

TEST_CASE("a poor device runs convolutions, long rows and odd sizes") {
  const TestDriver driver("poor");
  Network network;
  network.Output(network.Convolution(network.Input(Info({1, 13, 17, 7})), 9), "convolution");
  network.Output(network.Convolution(network.Input(Info({1, 2, 2, 512})), 64), "deep convolution");
  network.Output(Softmax(network, network.Input(Info({3, 1001}))), "softmax");
  const Value x = network.Input(Info({757}));
  network.Output(network.Binary(armnn::BinaryOperation::Div, x, network.Input(x.Info(), Interval{1, 2})),
                 "division");
  CheckAgainstCpuRef(network);
  CHECK(driver.violations() == "");
}

TEST_CASE("a sum of more inputs than a kernel has room for is split") {
  TestDriver driver("poor");
  driver.SetInfo<size_t>(kMaxArgumentBytesQuery, 256);
  Network network;
  Value sum = network.Input(Info({10}));
  for (int i = 0; i < 40; ++i)
    sum = network.Binary(armnn::BinaryOperation::Add, sum, network.Input(sum.Info()));
  network.Output(sum);
  CheckAgainstCpuRef(network);
  CHECK(driver.violations() == "");
}

TEST_CASE("weights and an arena above the largest allocation are split, and a larger tensor is refused") {
  TestDriver driver("poor");
  driver.SetInfo<uint64_t>(kMaxAllocationQuery, 64 << 10);
  Network network;
  // Five tensors of 32 KiB are live at once, and each layer has 16 KiB of weights.
  std::vector<Value> chain = {network.Input(Info({1, 8, 16, 64}))};
  for (int i = 0; i < 6; ++i) chain.push_back(network.Convolution(chain.back(), 64, 1));
  Value sum = chain.back();
  for (int i = 5; i > 0; --i) sum = network.Binary(armnn::BinaryOperation::Mul, sum, chain[i]);
  network.Output(sum, "product", {.single = 1e-4});
  CheckAgainstCpuRef(network);

  Network large;
  large.Output(large.Activation(large.Input(Info({20000})), armnn::ActivationFunction::ReLu));
  CHECK_THROWS_WITH(Application().Load(large), doctest::Contains("80000 bytes"));
  CHECK(driver.violations() == "");
}

}  // namespace
}  // namespace clfuse::test
