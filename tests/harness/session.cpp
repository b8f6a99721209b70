#include "tests/harness/session.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/error.hpp"

namespace clfuse::test {

ScopedVariables::ScopedVariables(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) {
    const char* previous = std::getenv(name.c_str());
    previous_[name] = previous != nullptr ? std::optional<std::string>(previous) : std::nullopt;
    setenv(name.c_str(), value.c_str(), 1);
  }
}

ScopedVariables::~ScopedVariables() {
  for (const auto& [name, value] : previous_) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
}

Session::Session(const Network& network, const Settings& settings) : network_(&network) {
  const auto report_file =
      std::filesystem::temp_directory_path() / fmt::format("clfuse_report_{}.json", gettid());
  std::map<std::string, std::string> environment = settings.environment;
  environment.emplace("CLFUSE_REPORT_FILE", report_file);
  const ScopedVariables variables(environment);

  armnn::IRuntime::CreationOptions creation;
  creation.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  creation.m_BackendOptions = settings.runtime_options;
  runtime_ = armnn::IRuntime::Create(creation);

  armnn::OptimizerOptionsOpaque options;
  options.SetReduceFp32ToFp16(settings.reduce_to_half);
  for (const armnn::BackendOptions& group : settings.model_options) options.AddModelOption(group);
  std::vector<std::string> messages;
  armnn::IOptimizedNetworkPtr optimized(nullptr, nullptr);
  try {
    optimized = armnn::Optimize(*network, settings.backends, runtime_->GetDeviceSpec(), options, messages);
  } catch (const armnn::InvalidArgumentException& error) {
    std::string reasons = error.what();
    for (const std::string& message : messages) reasons += "\n" + message;
    throw armnn::InvalidArgumentException(reasons);
  }
  std::string failure;
  const armnn::Status status = runtime_->LoadNetwork(id_, std::move(optimized), failure);

  std::ifstream report(report_file);
  std::getline(report, report_, '\0');
  std::filesystem::remove(report_file);
  if (status != armnn::Status::Success) Fail("LoadNetwork failed: {}", failure);
}

std::vector<Data> Session::Run() {
  armnn::InputTensors inputs;
  for (const Data& input : network_->Inputs()) {
    armnn::TensorInfo info = input.info;
    info.SetConstant();
    inputs.emplace_back(inputs.size(), armnn::ConstTensor(info, input.bytes.data()));
  }
  std::vector<Data> results;
  results.reserve(network_->Outputs().size());
  armnn::OutputTensors outputs;
  for (const Network::Expectation& output : network_->Outputs()) {
    // All bits set, which is NaN in every float, shows an element that is never written.
    results.push_back({output.info, std::vector(output.info.GetNumBytes(), std::byte{0xff})});
    outputs.emplace_back(outputs.size(), armnn::Tensor(output.info, results.back().bytes.data()));
  }
  if (runtime_->EnqueueWorkload(id_, inputs, outputs) != armnn::Status::Success)
    Fail("EnqueueWorkload failed");
  return results;
}

std::vector<Data> RunOnCpuRef(const Network& network) {
  return Session(network, {.backends = {"CpuRef"}}).Run();
}

void CheckOutputs(const Network& network, const std::vector<Data>& actual,
                  const std::vector<Data>& reference) {
  for (size_t i = 0; i < network.Outputs().size(); ++i) {
    const Network::Expectation& output = network.Outputs()[i];
    const std::string mismatch =
        Mismatch(actual.at(i), output.known ? *output.known : reference.at(i), output.tolerance);
    CHECK_MESSAGE(mismatch.empty(), output.name, ": ", mismatch);
  }
}

void CheckAgainstCpuRef(const Network& network, const Settings& settings) {
  const auto& outputs = network.Outputs();
  const bool known =
      std::all_of(outputs.begin(), outputs.end(), [](const auto& output) { return output.known; });
  const std::vector<Data> reference = known ? std::vector<Data>() : RunOnCpuRef(network);
  CheckOutputs(network, Session(network, settings).Run(), reference);
}

}  // namespace clfuse::test
