#pragma once

#include <armnn/INetwork.hpp>
#include <string>
#include <vector>

#include "tools/data/tensor.hpp"

namespace clfuse::tools {

struct ModelOptions {
  unsigned batch = 1;  // only a built-in network can change its batch size
  bool infer_shapes = false;
};

// A network as the user gave it, before Arm NN optimizes it.
class Model {
 public:
  // `source` is a .tflite or .armnn file, or "builtin:NAME".
  Model(const std::string& source, const ModelOptions& options);

  const std::string& name() const { return name_; }
  const armnn::INetwork& network() const { return *network_; }
  bool infers_shapes() const { return infers_shapes_; }

  // The tensors have no data. Each has the binding id at its own position.
  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }
  const std::vector<armnn::LayerBindingId>& input_ids() const { return input_ids_; }
  const std::vector<armnn::LayerBindingId>& output_ids() const { return output_ids_; }

  // The layers that an output needs and that depend on an input, producers first.
  const std::vector<const armnn::IConnectableLayer*>& layers() const { return layers_; }

  // Makes an inner tensor one more output, named after its layer.
  void AddOutput(const armnn::IOutputSlot& slot);

 private:
  std::string name_;
  armnn::INetworkPtr network_;
  bool infers_shapes_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::vector<armnn::LayerBindingId> input_ids_;
  std::vector<armnn::LayerBindingId> output_ids_;
  std::vector<const armnn::IConnectableLayer*> layers_;
};

// The layer that feeds an input of `layer`.
const armnn::IConnectableLayer& ProducerOf(const armnn::IConnectableLayer& layer, unsigned input);

}  // namespace clfuse::tools
