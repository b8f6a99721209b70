#pragma once

#include "hosts/onnxruntime/api.hpp"
#include "hosts/onnxruntime/network.hpp"

namespace clfuse::ort {

// In the order of the nodes of ReadNetwork.
std::vector<const OrtNode*> NodesOf(const OrtGraph* graph);

// The inputs and outputs are in the order of `fused_node`, if the graph stands for one.
Network ReadNetwork(const OrtGraph* graph, const OrtNode* fused_node = nullptr);

// The types of the nodes in whose bodies the graph lies, the innermost first.
std::vector<std::string> EnclosingOperators(const OrtGraph* graph);

}  // namespace clfuse::ort
