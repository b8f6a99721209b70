#include "tests/backend/application.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "tests/harness/session.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {

armnn::IRuntimePtr CreateRuntime(std::initializer_list<armnn::BackendOptions::BackendOption> options) {
  armnn::IRuntime::CreationOptions creation;
  creation.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  creation.m_BackendOptions.emplace_back("GpuAcc", options);
  return armnn::IRuntime::Create(creation);
}

armnn::IOptimizedNetworkPtr OptimizeFor(armnn::IRuntime& runtime, const Network& network,
                                        std::initializer_list<armnn::BackendOptions::BackendOption> options,
                                        const std::vector<armnn::BackendId>& backends) {
  armnn::OptimizerOptionsOpaque optimizer;
  optimizer.AddModelOption(armnn::BackendOptions("GpuAcc", options));
  return armnn::Optimize(*network, backends, runtime.GetDeviceSpec(), optimizer);
}

armnn::NetworkId Load(armnn::IRuntime& runtime, armnn::IOptimizedNetworkPtr network, bool profiling) {
  const armnn::INetworkProperties properties(false, armnn::MemorySource::Undefined,
                                             armnn::MemorySource::Undefined, profiling);
  armnn::NetworkId id = 0;
  std::string failure;
  if (runtime.LoadNetwork(id, std::move(network), failure, properties) != armnn::Status::Success)
    Fail("{}", failure);
  return id;
}

std::vector<Data> Infer(armnn::IRuntime& runtime, armnn::NetworkId id, const Network& network) {
  armnn::InputTensors inputs;
  for (const Data& input : network.Inputs()) {
    armnn::TensorInfo info = input.info;
    info.SetConstant();
    inputs.emplace_back(inputs.size(), armnn::ConstTensor(info, input.bytes.data()));
  }
  std::vector<Data> results;
  results.reserve(network.Outputs().size());  // `outputs` points into them
  armnn::OutputTensors outputs;
  for (const Network::Expectation& output : network.Outputs()) {
    results.push_back({output.info, std::vector(output.info.GetNumBytes(), std::byte{0xff})});
    outputs.emplace_back(outputs.size(), armnn::Tensor(output.info, results.back().bytes.data()));
  }
  if (runtime.EnqueueWorkload(id, inputs, outputs) != armnn::Status::Success) Fail("EnqueueWorkload failed");
  return results;
}

Network SmallNetwork(uint32_t seed, unsigned channels) {
  Network network(seed);
  const Value convolved = network.Convolution(network.Input(Info({1, 6, 6, 4})), channels, 1);
  network.Output(network.Activation(convolved, armnn::ActivationFunction::ReLu));
  return network;
}

nlohmann::json ReadJson(const std::string& path) { return nlohmann::json::parse(ReadFile(path)); }

ChildResult RunChild(const std::string& test_case, const std::map<std::string, std::string>& environment) {
  const ScopedVariables variables(environment);
  std::string words[] = {"/proc/self/exe", "--no-skip", "--minimal", "--test-case=" + test_case};
  char* const arguments[] = {words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  const CapturedLog log;
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ) != 0)
    Fail("cannot start a process");
  ChildResult result;
  waitpid(child, &result.status, 0);
  result.errors = log.Text();
  return result;
}

}  // namespace clfuse::test
