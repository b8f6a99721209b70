#pragma once

#include "hosts/onnxruntime/trial.hpp"
#include "runtime/device_list.hpp"
#include "runtime/report.hpp"

namespace clfuse::ort {

struct GroupingOptions {
  // Whether the graph is run once for each pass of a Loop or Scan.
  bool in_loop = false;
  // Whether to leave out groups that are not worth their transfers.
  bool cpu_fallback = true;
};

struct Grouping {
  // Positions of nodes. No path leaves a group and comes back, and no two groups need each other.
  std::vector<std::vector<size_t>> groups;
  std::vector<DeclinedLayer> declined;
};

// Decides which nodes the provider takes, and in which fused nodes. Where data decides a shape, a group ends,
// so that the next one finds that data among its inputs.
Grouping GroupNodes(const Network& network, const DeviceInfo& device, const GroupingOptions& options);

}  // namespace clfuse::ort
