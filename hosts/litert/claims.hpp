#pragma once

#include <map>
#include <set>

#include "compiler/device_profile.hpp"
#include "hosts/litert/subgraph.hpp"

namespace clfuse::litert {

// Who computes each operator of a subgraph. Operators are named by their place in Subgraph::operators.
struct Claims {
  // The operators that are left to the host, and why.
  std::map<size_t, std::string> refusals;
  // Tensors that follow from constants alone, such as dequantized weights, and the operator that makes each.
  // Every partition that reads one makes it for itself, so that weights never travel between partitions.
  std::map<int, size_t> folded;
};

// We take what can be lowered, with the shapes that the file has.
Claims Claim(const Subgraph& subgraph, const DeviceProfile& device);

}  // namespace clfuse::litert
