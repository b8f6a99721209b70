#pragma once

#include <any>
#include <memory>
#include <span>
#include <string>
#include <vector>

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

// One graph of a model, with fixed shapes, ready to run. Thread-safe: the runs of a model take turns.
class Instance {
 public:
  // Compiles, tunes, builds and uploads the weights. It keeps nothing of `graph`.
  Instance(std::shared_ptr<Model> model, const ir::Graph& graph, std::any host_notes = {});
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  const std::vector<ir::Shape>& OutputShapes() const { return output_shapes_; }
  // What the host's lowering left here, such as outputs that it computed itself. Throws for another type.
  template <typename Notes>
  const Notes& HostNotes() const {
    return std::any_cast<const Notes&>(host_notes_);
  }

  // Both take the graph's inputs and outputs in its order. Under KernelProfilingEnabled they wait, add to the
  // report, and return the time of each launch.

  // Copies in, runs, waits once and copies out. An output may share memory with an input. Throws if a size is
  // not the tensor's.
  std::vector<LaunchTime> Run(std::span<const HostInput> inputs, std::span<const HostOutput> outputs);
  // For buffers of the model's memory. Mapping an output waits for the result.
  std::vector<LaunchTime> Enqueue(Executable::Buffers inputs, Executable::Buffers outputs);

  // The layers of each launch, under KernelProfilingEnabled.
  const std::vector<std::string>& LaunchNames() const { return launch_names_; }

  // Otherwise the report lists it for as long as the model lives.
  void RemoveFromReport() { model_->RemoveFromReport(report_key_); }

 private:
  struct Tensors {
    std::vector<std::unique_ptr<DeviceBuffer>> owned;
    // Inputs, then outputs.
    std::vector<DeviceBuffer*> buffers;
  };

  void Prepare(const Plan& plan, bool has_new_kernels);
  Tensors AllocateTensors(Allocator::Usage usage) const;
  Executable::Buffers InputsOf(const Tensors& tensors) const;
  Executable::Buffers OutputsOf(const Tensors& tensors) const;
  // `outputs`, and the model's arena behind them. Good until the queue's lock is released.
  Executable::Buffers WithArena(Executable::Buffers outputs);

  std::shared_ptr<Model> model_;
  std::any host_notes_;
  std::vector<ir::Shape> output_shapes_;
  std::vector<size_t> input_bytes_;
  std::vector<size_t> output_bytes_;
  std::vector<size_t> arena_bytes_;
  std::vector<std::string> launch_names_;
  size_t report_key_ = 0;

  // Under the lock of the model's queue.
  std::unique_ptr<Executable> executable_;
  // Made at the first Run, since a host that binds buffers needs none.
  Tensors staging_;
  std::vector<DeviceBuffer*> written_;
};

}  // namespace clfuse
