#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "compiler/ir/graph.hpp"
#include "memory/model_memory.hpp"
#include "runtime/programs.hpp"
#include "runtime/report.hpp"
#include "runtime/weight_store.hpp"
#include "session/probe.hpp"
#include "session/shared_arena.hpp"

namespace clfuse {

class Tuner;

// What all parts of one loaded model share: options, queue, memory, weights, arena, kernels, tuner and the
// report. A host makes one, and on it a Partition for each group of nodes that it takes, or an Instance if
// the group's shapes never change. Those keep it alive. Thread-safe.
class Model {
 public:
  // Without `memory`, inputs and outputs are only ever buffers that the model's allocator made, which are
  // aligned.
  Model(std::shared_ptr<Device> device, Options options, const std::optional<MemoryRequest>& memory = {});
  ~Model();

  const Options& GetOptions() const { return options_; }

  // For buffers to bind. Whoever makes, maps or destroys one while another thread may use the model holds
  // LockQueue. That thread may enqueue meanwhile, but may not load or save.
  const std::shared_ptr<ModelMemory>& Memory() const { return memory_; }
  [[nodiscard]] std::unique_lock<std::recursive_mutex> LockQueue() { return std::unique_lock(queue_mutex_); }

  // For its notes, which any thread may use.
  const ProgramCache& Cache() { return programs_.Cache(); }

  // For the report.
  void SetDeclined(std::vector<DeclinedLayer> declined);

  // Writes the new programs to the cache, and the report. A host calls it at the end of a load.
  void Save();

 private:
  friend class LoadedPlan;

  // Compiles, tunes and builds, under `load_mutex_`.
  Plan CompileAndBuild(const ir::Graph& graph);

  // The report's list of plans. The first returns the key for the others.
  size_t AddToReport(const ir::Graph& graph, Plan plan);
  void RecordTimes(size_t key, const std::vector<LaunchTime>& times);
  void RemoveFromReport(size_t key);
  void UpdateReport();

  const Options options_;
  const std::shared_ptr<Device> device_;
  const bool aligned_tensors_;

  // Taken before `queue_mutex_`. Runs go on while a new shape is compiled.
  std::mutex load_mutex_;
  Programs programs_;
  std::unique_ptr<Tuner> tuner_;
  ProbedProfile probed_;

  std::recursive_mutex queue_mutex_;
  const std::shared_ptr<Queue> queue_;
  const std::shared_ptr<ModelMemory> memory_;
  SharedArena arena_;
  WeightStore weights_;
  std::vector<DeclinedLayer> declined_;
  std::map<size_t, Report::Subgraph> reported_plans_;
  size_t plans_loaded_ = 0;
  bool has_times_ = false;
};

}  // namespace clfuse
