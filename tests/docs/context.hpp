// What a block of C++ in the manual may use without defining it. A block may also define these names anew.
#pragma once

#include <armnn/ArmNN.hpp>
#include <string>
#include <vector>

namespace clfuse::test {

// Each block is the body of a member function of a class derived from this one.
struct Context {
  const armnn::INetwork& network;
  armnn::IRuntimePtr runtime{nullptr, nullptr};
  armnn::NetworkId id;
  armnn::InputTensors inputs;
  armnn::OutputTensors outputs;
  int dma_buf;
};

inline armnn::INetworkPtr Rectifier() {
  armnn::INetworkPtr network = armnn::INetwork::Create();
  const armnn::TensorInfo info({4}, armnn::DataType::Float32);
  armnn::IOutputSlot& input = network->AddInputLayer(0)->GetOutputSlot(0);
  armnn::IConnectableLayer& layer = *network->AddActivationLayer(armnn::ActivationFunction::ReLu);
  input.SetTensorInfo(info);
  input.Connect(layer.GetInputSlot(0));
  layer.GetOutputSlot(0).SetTensorInfo(info);
  layer.GetOutputSlot(0).Connect(network->AddOutputLayer(0)->GetInputSlot(0));
  return network;
}

}  // namespace clfuse::test
