#pragma once

#include "hosts/onnxruntime/api.hpp"
#include "hosts/onnxruntime/network.hpp"

namespace clfuse::ort {

// In the order of the nodes of ReadNetwork.
std::vector<const OrtNode*> NodesOf(const OrtGraph* graph);

// The inputs and outputs are in the order of `fused_node`, if the graph stands for one.
Network ReadNetwork(const OrtGraph* graph, const OrtNode* fused_node = nullptr);

// The type of the node whose body the graph is, or nothing. ONNX Runtime does not show that node's own graph.
std::string EnclosingOperator(const OrtGraph* graph);

}  // namespace clfuse::ort
