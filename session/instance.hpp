#pragma once

#include <any>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "session/loaded_plan.hpp"

namespace clfuse {

// One graph of a model, with fixed shapes, ready to run. Thread-safe: the runs of a model take turns.
class Instance {
 public:
  // Compiles, tunes, builds and uploads the weights. It keeps nothing of `graph`.
  Instance(std::shared_ptr<Model> model, const ir::Graph& graph, std::any host_notes = {})
      : plan_(std::make_shared<LoadedPlan>(std::move(model), graph)),
        extents_(plan_->Measure({})),
        host_notes_(std::move(host_notes)) {}
  // One of the shapes that `plan` serves.
  Instance(std::shared_ptr<LoadedPlan> plan, LoadedPlan::Extents extents, std::any host_notes)
      : plan_(std::move(plan)), extents_(std::move(extents)), host_notes_(std::move(host_notes)) {}
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  const std::vector<ir::Shape>& OutputShapes() const { return extents_.output_shapes; }
  // What the host's lowering left here, such as outputs that it computed itself. Throws for another type.
  template <typename Notes>
  const Notes& HostNotes() const {
    return std::any_cast<const Notes&>(host_notes_);
  }
  // Whether its plan serves no other shapes.
  bool IsExact() const { return extents_.sizes.empty(); }

  // Both take the graph's inputs and outputs in its order. Under KernelProfilingEnabled they wait, add to the
  // report, and return the time of each launch.

  // Copies in, runs, waits once and copies out. An output may share memory with an input. Throws if a size is
  // not the tensor's.
  std::vector<LaunchTime> Run(std::span<const HostInput> inputs, std::span<const HostOutput> outputs) {
    return plan_->Run(extents_, inputs, outputs);
  }
  // For buffers of the model's memory. Mapping an output waits for the result.
  std::vector<LaunchTime> Enqueue(Executable::Buffers inputs, Executable::Buffers outputs) {
    return plan_->Enqueue(extents_, inputs, outputs);
  }

  // The layers of each launch, under KernelProfilingEnabled.
  const std::vector<std::string>& LaunchNames() const { return plan_->LaunchNames(); }

 private:
  std::shared_ptr<LoadedPlan> plan_;
  LoadedPlan::Extents extents_;
  std::any host_notes_;
};

}  // namespace clfuse
