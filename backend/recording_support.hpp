#pragma once

#include <memory>
#include <vector>

#include "layer_support/layer_support.hpp"
#include "session/declined_list.hpp"
#include "workloads/network_edges.hpp"

namespace clfuse {

// The layer support that the host sees. It refuses what no device can compute, and records refusals.
class RecordingSupport : public LayerSupport {
 public:
  bool IsLayerSupported(const armnn::LayerType& type, const std::vector<armnn::TensorInfo>& infos,
                        const armnn::BaseDescriptor& descriptor,
                        const armnn::Optional<armnn::LstmInputParamsInfo>& lstm,
                        const armnn::Optional<armnn::QuantizedLstmInputParamsInfo>& quantized_lstm,
                        armnn::Optional<std::string&> reason) const override;

 protected:
  void Vet(const ir::Graph& graph) const override;
};

// Optimize runs on one thread, so each thread has the records of its latest.
void BeginOptimize();
void RecordDeclined(armnn::LayerType type, const std::string& reason);
std::shared_ptr<const DeclinedList> DeclinedOnThisThread();
// Adds a subgraph that we take, and returns the edges of its network.
std::shared_ptr<const NetworkEdges> RecordTaken(const armnn::SubgraphView& view);

}  // namespace clfuse
