#pragma once

#include <memory>
#include <mutex>

#include "compiler/ir/graph.hpp"
#include "session/declined_list.hpp"
#include "workloads/network_edges.hpp"

namespace clfuse {

// "GpuAcc" or "ClFuse". Each plugin defines it, and the two differ in nothing else.
extern const char* const kBackendId;

// What a PreCompiled layer carries from Optimize to LoadNetwork. Copies of an optimized network share it.
struct Subgraph {
  ir::Graph graph;
  // Of the whole network.
  std::shared_ptr<const DeclinedList> declined;
  std::shared_ptr<const NetworkEdges> edges;

  // Its use_count is the number of those copies.
  std::weak_ptr<void> owners;
  std::mutex mutex;
  long loaded_copies = 0;
};

// Stands for one copy of the optimized network from its load to its unload. Once every copy is loaded, and so
// can be neither loaded nor copied again, the graph is dropped, and the host's weights with it.
class LoadedCopy {
 public:
  explicit LoadedCopy(Subgraph& subgraph);
  LoadedCopy(const LoadedCopy&) = delete;
  LoadedCopy& operator=(const LoadedCopy&) = delete;
  ~LoadedCopy();

 private:
  Subgraph& subgraph_;
};

}  // namespace clfuse
