#pragma once

#include <armnn/backends/ILayerSupport.hpp>
#include <string>
#include <vector>

#include "compiler/ir/graph.hpp"

namespace clfuse {

// A layer is supported exactly when it can be lowered to the IR from its infos and its descriptor.
class LayerSupport : public armnn::ILayerSupport {
 public:
  // A reason names the layer type, the tensor and the offending value.
  bool IsLayerSupported(const armnn::LayerType& type, const std::vector<armnn::TensorInfo>& infos,
                        const armnn::BaseDescriptor& descriptor,
                        const armnn::Optional<armnn::LstmInputParamsInfo>& lstm,
                        const armnn::Optional<armnn::QuantizedLstmInputParamsInfo>& quantized_lstm,
                        armnn::Optional<std::string&> reason) const override;

 protected:
  // Sees the graph of each layer that can be lowered, and may still decline it by throwing Unsupported.
  virtual void Vet(const ir::Graph& /*graph*/) const {}
};

}  // namespace clfuse
