#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "compiler/plan.hpp"
#include "runtime/buffer.hpp"
#include "runtime/programs.hpp"
#include "runtime/weight_store.hpp"

namespace cl {
class Event;
}

namespace clfuse {

// In microseconds from the start of a run's first launch.
struct LaunchTime {
  double start = 0;
  double duration = 0;
};

// A plan on a device: its memory, and a kernel object with its arguments for each launch. For one thread at a
// time.
class Executable {
 public:
  using Buffers = std::span<DeviceBuffer* const>;

  // Uploads and prepares those weights that `weights` lacks, adds them there, and waits, so it needs none of
  // its arguments but the queue afterwards. `programs` has built the plan. Follows the options FlushInterval
  // and Poison.
  Executable(const Plan& plan, const Programs& programs, std::shared_ptr<Queue> queue, Allocator& allocator,
             const Options& options, WeightStore* weights = nullptr);
  ~Executable();

  // Enqueues one inference: mapping an output waits for it. The buffers belong to the same queue, and may
  // differ from run to run.
  void Run(Buffers inputs, Buffers outputs);

  // For later runs. Each launch of the run phase in turn takes its live groups, and then its live scalars.
  void SetLiveCounts(std::span<const size_t> counts);

  // Runs the launches `repeats` times back to back, and waits.
  void Repeat(Buffers inputs, Buffers outputs, size_t repeats);

  // Repeat, with the times of each round. Where the queue does not profile, they are the host's, which waits
  // for each launch.
  std::vector<std::vector<LaunchTime>> Time(Buffers inputs, Buffers outputs, size_t repeats = 1);

 private:
  struct Step;
  struct Slot;
  using Launcher = std::function<void(const Step&)>;

  Step MakeStep(const Plan& plan, const Launch& launch, const Programs& programs) const;
  // Returns the jobs of the prepare phase that fill the new blocks.
  std::set<size_t> Allocate(const Plan& plan, Allocator& allocator, const WeightStore* weights);
  void Prepare(const Plan& plan, const Programs& programs, const std::set<size_t>& jobs);
  void Bind(const std::vector<size_t>& blocks, Buffers buffers);
  // `launch` enqueues each step.
  void Submit(Buffers inputs, Buffers outputs, size_t repeats, const Launcher& launch);
  // The queue checks the outcome, even if the caller takes the event too.
  void Enqueue(const Step& step, cl::Event* event = nullptr);
  // For Time: every launch of every round, from any origin.
  std::vector<LaunchTime> TimeByDevice(Buffers inputs, Buffers outputs, size_t repeats);
  std::vector<LaunchTime> TimeByHost(Buffers inputs, Buffers outputs, size_t repeats);

  std::shared_ptr<Queue> queue_;
  size_t flush_interval_;
  std::vector<unsigned char> poison_;
  // One for each block.
  std::vector<Slot> slots_;
  std::vector<size_t> inputs_;
  std::vector<size_t> outputs_;
  std::vector<Step> steps_;
};

}  // namespace clfuse
