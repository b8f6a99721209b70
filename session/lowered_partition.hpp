#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "compiler/ir/graph.hpp"

namespace clfuse {

// All that decides which graph a partition lowers to.
struct InputSignature {
  std::vector<ir::Shape> shapes;
  // Any bytes of the host's choosing, such as the values of those inputs that decide shapes. A class of
  // shapes is made from signatures with one key.
  std::string key;

  auto operator<=>(const InputSignature&) const = default;
};

struct LoweredPartition {
  ir::Graph graph;
  // For Instance::HostNotes.
  std::any host_notes;
  // The notes for other shapes of the graph's outputs, if those are all that they depend on. Without it, each
  // new shape of a class is lowered. It must not keep the graph.
  std::function<std::any(const std::vector<ir::Shape>&)> notes_for{};
};

// A pure function. It throws Unsupported for shapes that the model does not take.
using PartitionLowering = std::function<LoweredPartition(const InputSignature&)>;

}  // namespace clfuse
