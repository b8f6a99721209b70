#pragma once

#include <armnn/IRuntime.hpp>
#include <map>

#include "tests/harness/network.hpp"

namespace clfuse::test {

// Sets environment variables for its lifetime, and then restores them.
class ScopedVariables {
 public:
  explicit ScopedVariables(const std::map<std::string, std::string>& variables);
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;
  ~ScopedVariables();

 private:
  std::map<std::string, std::optional<std::string>> previous_;
};

struct Settings {
  // "GpuAcc" alone, so that a declined layer fails the test.
  std::vector<armnn::BackendId> backends = {"GpuAcc"};
  // In force while the network is optimized and loaded, such as {"CLFUSE_DEVICE", "0"}.
  std::map<std::string, std::string> environment;
  std::vector<armnn::BackendOptions> runtime_options;
  std::vector<armnn::BackendOptions> model_options;
  bool reduce_to_half = false;
};

// A network loaded into a runtime of its own, which finds the plugin and CpuRef in the build's backends
// folder.
class Session {
 public:
  // Throws what Optimize throws, or clfuse::Error if the load fails. The network must outlive the session.
  explicit Session(const Network& network, const Settings& settings = {});

  // Runs on the network's present inputs. Throws clfuse::Error on a failure status.
  std::vector<Data> Run();
  // The JSON that the plugin wrote to CLFUSE_REPORT_FILE; empty if it wrote none.
  const std::string& Report() const { return report_; }

 private:
  const Network* network_;
  armnn::IRuntimePtr runtime_{nullptr, nullptr};
  armnn::NetworkId id_ = 0;
  std::string report_;
};

std::vector<Data> RunOnCpuRef(const Network& network);

// One doctest check for each output, under its name and within its tolerance. Outputs with known values are
// held to those; if all are, `reference` may be empty.
void CheckOutputs(const Network& network, const std::vector<Data>& actual,
                  const std::vector<Data>& reference = {});

// Runs the network with `settings` and, unless all its outputs are known, on CpuRef; then CheckOutputs.
void CheckAgainstCpuRef(const Network& network, const Settings& settings = {});

}  // namespace clfuse::test
