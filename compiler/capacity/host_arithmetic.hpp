#pragma once

#include <map>
#include <utility>
#include <vector>

#include "compiler/ir/graph.hpp"

namespace clfuse {

// By the number of a tensor, and a count of the probes of that.
using HostNumbers = std::map<std::pair<int, int>, std::vector<double>>;

// The small tensors that went into those that a lowering has read, with two kinds of probe: a <= b for each
// a == b, and the square of each index that comes from data. If all of these are linear in a length at some
// samples that include its ends, no test for one value, and no entry of a table, lies unseen between them.
HostNumbers HostArithmeticOf(ir::Graph graph, std::vector<int> read);

}  // namespace clfuse
