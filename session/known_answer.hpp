// The two sides of checking a device: a graph's outputs by the interpreter, and by its plan.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "compiler/ir/graph.hpp"
#include "compiler/plan.hpp"
#include "runtime/device.hpp"

namespace clfuse {

// The dense elements of each input, or of each output.
using TensorBytes = std::vector<std::vector<std::byte>>;

TensorBytes InterpretOnce(const ir::Graph& graph, const TensorBytes& inputs);

// Builds from source, and runs on a queue of its own. Throws BuildError if the driver refuses the source.
TensorBytes RunOnce(const std::shared_ptr<Device>& device, const Plan& plan, const TensorBytes& inputs,
                    Transfer transfer = Transfer::kAuto);

}  // namespace clfuse
