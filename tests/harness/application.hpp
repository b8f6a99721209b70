#pragma once

#include <armnn/IRuntime.hpp>
#include <memory>
#include <string>
#include <vector>

#include "tests/harness/network.hpp"

namespace clfuse::test {

// Unlike Session, it takes each step through Arm NN on its own, in memory that the test provides. A step that
// fails throws what Arm NN throws, or clfuse::Error with the message that Arm NN gives or logs.
class Application {
 public:
  using Pointers = std::vector<void*>;

  struct Setup {
    std::shared_ptr<armnn::ICustomAllocator> allocator;
    bool protected_mode = false;
    // For INetworkProperties.
    armnn::MemorySource inputs = armnn::MemorySource::Undefined;
    armnn::MemorySource outputs = armnn::MemorySource::Undefined;
    std::vector<armnn::BackendId> backends = {"GpuAcc"};
  };

  explicit Application(Setup setup);
  Application() : Application(Setup()) {}

  armnn::IRuntime* operator->() const { return runtime_.get(); }
  armnn::IRuntime& operator*() const { return *runtime_; }
  armnn::NetworkId Id() const { return id_; }

  armnn::IOptimizedNetworkPtr Optimize(const Network& network) const;
  // The other calls work on the network that was loaded last.
  void Load(armnn::IOptimizedNetworkPtr optimized);
  void Load(const Network& network) { Load(Optimize(network)); }
  void Unload() { runtime_->UnloadNetwork(id_); }

  void Run(const Pointers& inputs, const Pointers& outputs);
  // For one input and one output in host memory.
  Data Run(Data input);

  // ImportInputs and ImportOutputs. True if all were taken.
  bool PreImport(const Pointers& inputs, const Pointers& outputs, armnn::MemorySource source);
  void RunPreImported();

 private:
  armnn::InputTensors Inputs(const Pointers& inputs) const;
  armnn::OutputTensors Outputs(const Pointers& outputs) const;

  Setup setup_;
  armnn::IRuntimePtr runtime_{nullptr, nullptr};
  armnn::NetworkId id_ = 0;
  std::vector<armnn::ImportedInputId> imported_inputs_;
  std::vector<armnn::ImportedOutputId> imported_outputs_;
};

// Two convolutions of an awkward size with one input and one output of the same shape: it has weights, a
// Prepare stage and an arena. `detour` puts a layer for CpuRef between them.
Network TwoConvolutions(bool detour = false);

// New seeded data for the network's one input, and CpuRef's result for it.
struct Frame {
  Data input;
  Data expected;
};
std::vector<Frame> MakeFrames(Network& network, size_t count);

}  // namespace clfuse::test
