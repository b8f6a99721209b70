// The least that shows a port to work: few kernels, since an emulator takes long over each.
#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/harness/session.hpp"

namespace clfuse::test {
namespace {

void CheckResidualBlock(armnn::DataType type) {
  Network network;
  const Value x = network.Input(Info({1, 6, 6, 8}, type));
  const Value convolved = network.Convolution(x, 8);
  const Value activated = network.Activation(convolved, armnn::ActivationFunction::ReLu);
  network.Output(convolved);
  network.Output(
      network.Add(network->AddSoftmaxLayer({}), {network.Binary(armnn::BinaryOperation::Add, activated, x)}));

  Session session(network);
  const std::vector<Data> results = session.Run();
  CheckOutputs(network, results, RunOnCpuRef(network));
  // `char` is unsigned on Arm, so negative values must be among those compared.
  CHECK(std::ranges::min(results[0].Stored()) < 0);
  const nlohmann::json report = nlohmann::json::parse(session.Report());
  MESSAGE(report["launches"].dump(), " launches on ", report["device"]["name"].dump());
}

TEST_CASE("a float network gives CpuRef's results") { CheckResidualBlock(armnn::DataType::Float32); }

TEST_CASE("an int8 network gives CpuRef's results") { CheckResidualBlock(armnn::DataType::QAsymmS8); }

}  // namespace
}  // namespace clfuse::test
