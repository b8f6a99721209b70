#pragma once

#include <armnn/IRuntime.hpp>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tests/harness/network.hpp"

namespace clfuse::test {

// Unlike a Session, these let a test manage runtimes and networks itself, and touch no environment variable.

armnn::IRuntimePtr CreateRuntime(std::initializer_list<armnn::BackendOptions::BackendOption> options = {});

armnn::IOptimizedNetworkPtr OptimizeFor(
    armnn::IRuntime& runtime, const Network& network,
    std::initializer_list<armnn::BackendOptions::BackendOption> options = {},
    const std::vector<armnn::BackendId>& backends = {"GpuAcc"});

// These two throw clfuse::Error on a failure status.
armnn::NetworkId Load(armnn::IRuntime& runtime, armnn::IOptimizedNetworkPtr network, bool profiling = false);
std::vector<Data> Infer(armnn::IRuntime& runtime, armnn::NetworkId id, const Network& network);

// A convolution and its activation. All seeds share their kernels, so the tests build few.
Network SmallNetwork(uint32_t seed = 1, unsigned channels = 8);

nlohmann::json ReadJson(const std::string& path);

struct ChildResult {
  // As from waitpid: 0 is a clean exit.
  int status = 0;
  std::string errors;
};

// Runs a skipped test case of this program in a process of its own.
ChildResult RunChild(const std::string& test_case,
                     const std::map<std::string, std::string>& environment = {});

}  // namespace clfuse::test
