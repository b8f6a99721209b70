#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compiler/capacity/sizes.hpp"
#include "runtime/executable.hpp"
#include "session/model.hpp"

namespace clfuse {

// A dense tensor in the host's memory, at any alignment. An empty one may be null.
struct HostInput {
  const void* data = nullptr;
  size_t bytes = 0;
};
struct HostOutput {
  void* data = nullptr;
  size_t bytes = 0;
};

// One graph of a model on its device. If the graph has sizes, it serves many Instances. Thread-safe: the runs
// of a model take turns.
class LoadedPlan {
 public:
  // Where new kernels are first launched, which is when drivers finish compiling them. A queue aside does not
  // hold up the model's runs, but needs the plan's memory once more for that time.
  enum class WarmUp : uint8_t { kOnModelQueue, kOnQueueAside };

  // What follows from one set of sizes.
  struct Extents {
    Sizes sizes;
    std::vector<ir::Shape> output_shapes{};
    std::vector<size_t> input_bytes{};
    std::vector<size_t> output_bytes{};
    // See Executable::SetLiveCounts.
    std::vector<size_t> live_counts{};
  };

  // Compiles, tunes, builds and uploads the weights. It keeps no data of `graph`.
  LoadedPlan(std::shared_ptr<Model> model, const ir::Graph& graph, WarmUp warm_up = WarmUp::kOnModelQueue);
  LoadedPlan(const LoadedPlan&) = delete;
  LoadedPlan& operator=(const LoadedPlan&) = delete;
  ~LoadedPlan();

  // `sizes` is empty for a graph without them.
  Extents Measure(Sizes sizes) const;

  // As Instance's.
  std::vector<LaunchTime> Run(const Extents& extents, std::span<const HostInput> inputs,
                              std::span<const HostOutput> outputs);
  std::vector<LaunchTime> Enqueue(const Extents& extents, Executable::Buffers inputs,
                                  Executable::Buffers outputs);
  const std::vector<std::string>& LaunchNames() const { return launch_names_; }
  void RemoveFromReport() { model_->RemoveFromReport(report_key_); }

 private:
  // An input or output.
  struct Port {
    ir::DataType type;
    ir::Index lengths;
    size_t most_bytes;
  };
  struct Tensors {
    std::vector<std::unique_ptr<DeviceBuffer>> owned;
    // Inputs, then outputs.
    std::vector<DeviceBuffer*> buffers;
  };

  void WarmUpAside(const Plan& plan) const;
  void Prepare(const Plan& plan, bool warms_up);
  Tensors AllocateTensors(Allocator::Usage usage) const;
  Executable::Buffers InputsOf(const Tensors& tensors) const;
  Executable::Buffers OutputsOf(const Tensors& tensors) const;
  void UploadSizes(const Sizes& sizes);
  // `inputs` and the sizes, and `outputs` and the model's arena. Good until the queue's lock is released.
  Executable::Buffers WithSizes(Executable::Buffers inputs);
  Executable::Buffers WithArena(Executable::Buffers outputs);

  std::shared_ptr<Model> model_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<ir::Expr> live_counts_;
  std::vector<size_t> arena_bytes_;
  std::vector<std::string> launch_names_;
  size_t report_key_ = 0;

  // Under the lock of the model's queue.
  std::unique_ptr<Executable> executable_;
  // What the device has, the sources of the last uploads, and their target. Empty without sizes.
  Sizes sizes_;
  std::vector<Sizes> uploads_;
  std::unique_ptr<DeviceBuffer> sizes_buffer_;
  // Made at the first Run, since a host that binds buffers needs none.
  Tensors staging_;
  std::vector<DeviceBuffer*> read_;
  std::vector<DeviceBuffer*> written_;
};

}  // namespace clfuse
