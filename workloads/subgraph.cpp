#include "workloads/subgraph.hpp"

namespace clfuse {

LoadedCopy::LoadedCopy(Subgraph& subgraph) : subgraph_(subgraph) {
  // A copy gives up its ownership only after it has been uncounted, which this lock holds up.
  const std::lock_guard lock(subgraph_.mutex);
  if (++subgraph_.loaded_copies == subgraph_.owners.use_count()) subgraph_.graph = {};
}

LoadedCopy::~LoadedCopy() {
  const std::lock_guard lock(subgraph_.mutex);
  --subgraph_.loaded_copies;
}

}  // namespace clfuse
