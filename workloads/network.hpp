#pragma once

#include <memory>
#include <vector>

#include "memory/memory_manager.hpp"
#include "runtime/executable.hpp"
#include "runtime/report.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {

class Tuner;

// What the subgraphs of one loaded network share: options, queue, memory, programs and the report.
class Network {
 public:
  struct Loaded {
    std::unique_ptr<Executable> executable;
    // For RecordTimes.
    size_t index = 0;
    // The layers of each launch, under KernelProfilingEnabled.
    std::vector<std::string> launch_names;
  };

  // `declined` stands until a subgraph brings its own list.
  Network(std::shared_ptr<Device> device, Options options, const MemoryRequest& memory,
          std::vector<DeclinedLayer> declined);
  ~Network();

  const Options& GetOptions() const { return options_; }
  const std::shared_ptr<MemoryManager>& Memory() const { return memory_; }

  // Compiles, tunes, builds and prepares.
  Loaded Load(const Subgraph& subgraph);
  // After the last Load: saves the programs and writes the report.
  void FinishLoading();

  void RecordTimes(size_t subgraph, const std::vector<LaunchTime>& times);

 private:
  Plan CompileAndBuild(const ir::Graph& graph);
  void WarmUp(const Plan& plan, Executable& executable);

  Options options_;
  std::shared_ptr<Device> device_;
  std::shared_ptr<Queue> queue_;
  std::shared_ptr<MemoryManager> memory_;
  // These two only while loading.
  std::unique_ptr<Programs> programs_;
  std::unique_ptr<Tuner> tuner_;
  Report report_;
  bool has_times_ = false;
};

}  // namespace clfuse
