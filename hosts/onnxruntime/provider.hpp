#pragma once

#include <map>
#include <set>
#include <span>

#include "hosts/onnxruntime/api.hpp"
#include "hosts/onnxruntime/device_memory.hpp"
#include "hosts/onnxruntime/network.hpp"
#include "session/device_choice.hpp"
#include "session/model.hpp"

namespace clfuse::ort {

struct Settings {
  Options options;
  // Whether the session may run nodes on the CPU.
  bool cpu_fallback = true;
};

// The provider of one session: takes nodes, and compiles each group of them into a FusedNode.
class Provider : public OrtEp {
 public:
  // Throws if the device cannot be opened. `logger` is the session's.
  Provider(Settings settings, const OrtLogger* logger);

 private:
  void Claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims);
  void RecordDeclined(const std::string& graph_name, std::vector<DeclinedLayer> declined);
  void CompileAll(std::span<const OrtGraph*> graphs, const OrtNode** fused_nodes,
                  OrtNodeComputeInfo** compiled);
  void SaveReport();

  Settings settings_;
  const OrtLogger* logger_;
  std::shared_ptr<Device> device_;
  // Made for the first group.
  std::shared_ptr<Model> model_;
  std::shared_ptr<BufferPool> pool_;
  PoolSlot pool_slot_ = std::make_shared<PoolSlot::element_type>();
  // The names of the model's own inputs.
  std::set<std::string> model_inputs_;
  // By graph, from the last time that ONNX Runtime asked about it.
  std::map<std::string, std::vector<DeclinedLayer>> declined_;
  std::set<std::string> logged_;
};

}  // namespace clfuse::ort
