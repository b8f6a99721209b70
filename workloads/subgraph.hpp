#pragma once

#include <memory>
#include <vector>

#include "compiler/ir/graph.hpp"
#include "runtime/report.hpp"

namespace clfuse {

inline constexpr const char* kBackendId = "GpuAcc";

// What a PreCompiled layer carries from Optimize to LoadNetwork. Copies of an optimized network share it.
struct Subgraph {
  ir::Graph graph;
  // Of the whole network, for its report.
  std::shared_ptr<const std::vector<DeclinedLayer>> declined;
};

}  // namespace clfuse
