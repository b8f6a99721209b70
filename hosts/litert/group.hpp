#pragma once

#include "hosts/litert/claims.hpp"
#include "hosts/litert/lowering.hpp"
#include "session/partition.hpp"

namespace clfuse::litert {

// How the graph of a group meets the host's tensors.
struct Bindings {
  // In the graph's order. The outputs end with the variables that it writes.
  std::vector<int> inputs;
  std::vector<int> outputs;
  // The outputs that need no device.
  KnownTensors known;
  // Of all outputs, but not of the variables.
  std::map<int, ir::Shape> shapes;
};

// The operators that the host has put into one partition.
class Group {
 public:
  // `nodes` and `outputs` are the host's numbers.
  Group(std::shared_ptr<const Subgraph> subgraph, const Claims& claims, const std::vector<int>& nodes,
        const std::vector<int>& outputs);

  // The tensors whose shapes it depends on.
  const std::vector<int>& Inputs() const { return inputs_; }
  // `shapes` are those of Inputs(), and `known` may hold the elements of some of them.
  InputSignature Signature(std::vector<ir::Shape> shapes, const KnownTensors& known) const;
  // A pure function of the signature. The notes are Bindings.
  LoweredPartition Lower(const InputSignature& signature) const;
  // For Partition::Prepare.
  std::string Identity() const;

 private:
  KnownTensors KnownInputs(const InputSignature& signature) const;

  std::shared_ptr<const Subgraph> subgraph_;
  // Places in Subgraph::operators, with those that make the folded tensors that they read.
  std::set<size_t> operators_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  // Folded tensors that the host takes for outputs, and that no one will read.
  std::vector<int> unread_outputs_;
};

}  // namespace clfuse::litert
