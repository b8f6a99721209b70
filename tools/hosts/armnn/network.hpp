#pragma once

#include <armnn/INetwork.hpp>
#include <vector>

#include "tools/hosts/model.hpp"

namespace clfuse::tools {

// A parsed network, with its layers in a fixed order.
class ArmNnNetwork {
 public:
  struct Binding {
    armnn::LayerBindingId id;
    std::string name;
  };

  explicit ArmNnNetwork(armnn::INetworkPtr network);

  const armnn::INetwork& get() const { return *network_; }
  const std::vector<Binding>& inputs() const { return inputs_; }
  const std::vector<Binding>& outputs() const { return outputs_; }

  Outline Describe() const;
  // Appends the outputs, and the inputs for what is fed.
  void Add(const Taps& taps);

 private:
  armnn::INetworkPtr network_;
  std::vector<Binding> inputs_;
  std::vector<Binding> outputs_;
  std::vector<const armnn::IConnectableLayer*> input_layers_;
  // As Outline::layers.
  std::vector<const armnn::IConnectableLayer*> layers_;
};

}  // namespace clfuse::tools
