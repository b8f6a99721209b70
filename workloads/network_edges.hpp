#pragma once

#include <armnn/INetwork.hpp>
#include <armnn/backends/SubgraphView.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <unordered_set>

#include "memory/model_memory.hpp"

namespace clfuse {

// Which inputs and outputs of one network the host will hand to our subgraphs to import. It copies the
// others, and there takes the pointer to a dma-buf's descriptor for the tensor's data. Filled by one
// Optimize.
class NetworkEdges {
 public:
  // For each subgraph that we take, before it is substituted. The network has at least `outputs`.
  void Survey(const armnn::SubgraphView& view, size_t outputs);

  // Throws, naming the tensor, if the host would copy one that `request` puts in a dma-buf.
  void RequireImported(const MemoryRequest& request) const;

 private:
  void Explore(const armnn::IConnectableLayer& start);

  // By their GUIDs.
  std::unordered_set<uint64_t> explored_;
  // For each input, its readers that no subgraph has claimed.
  std::map<armnn::LayerBindingId, int> foreign_readers_;
  std::set<armnn::LayerBindingId> copied_outputs_;
  // The second is lower if a part of the network has no connection to any subgraph.
  size_t outputs_ = 0;
  size_t outputs_found_ = 0;
};

// Throws, with the cause, if `request` has dma-bufs for inputs or outputs.
void RefuseDmaBufs(const MemoryRequest& request, std::string_view cause);

}  // namespace clfuse
