#pragma once

#include <armnn/ArmNN.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

constexpr unsigned kSide = 64;
constexpr unsigned kPixels = kSide * kSide;

// Loads two 3x3 box blurs of a grey picture on GpuAcc, so a flat picture keeps its value away from the
// border. With a `source`, the input and the output are used in place.
inline armnn::NetworkId LoadBlur(armnn::IRuntime& runtime,
                                 armnn::MemorySource source = armnn::MemorySource::Undefined) {
  const armnn::TensorInfo picture({1, kSide, kSide, 1}, armnn::DataType::Float32);
  const armnn::TensorInfo filter({1, 3, 3, 1}, armnn::DataType::Float32, 0, 0, true);
  armnn::Convolution2dDescriptor blur;
  blur.m_DataLayout = armnn::DataLayout::NHWC;
  blur.m_PadLeft = blur.m_PadRight = blur.m_PadTop = blur.m_PadBottom = 1;

  const armnn::INetworkPtr network = armnn::INetwork::Create();
  armnn::IOutputSlot* last = &network->AddInputLayer(0)->GetOutputSlot(0);
  last->SetTensorInfo(picture);
  const std::vector<float> ninths(9, 1.0F / 9);
  for (int pass = 0; pass < 2; ++pass) {
    armnn::IOutputSlot& weights = network->AddConstantLayer({filter, ninths})->GetOutputSlot(0);
    weights.SetTensorInfo(filter);
    armnn::IConnectableLayer* layer = network->AddConvolution2dLayer(blur);
    last->Connect(layer->GetInputSlot(0));
    weights.Connect(layer->GetInputSlot(1));
    last = &layer->GetOutputSlot(0);
    last->SetTensorInfo(picture);
  }
  last->Connect(network->AddOutputLayer(0)->GetInputSlot(0));

  // Arm NN wants to hear of imports twice: here, and in the properties of the load.
  armnn::OptimizerOptionsOpaque options;
  options.SetImportEnabled(source != armnn::MemorySource::Undefined);
  options.SetExportEnabled(source != armnn::MemorySource::Undefined);
  armnn::NetworkId id = 0;
  std::string error;
  if (runtime.LoadNetwork(id, armnn::Optimize(*network, {"GpuAcc"}, runtime.GetDeviceSpec(), options), error,
                          {false, source, source}) != armnn::Status::Success) {
    throw std::runtime_error(error);
  }
  return id;
}

inline void Run(armnn::IRuntime& runtime, armnn::NetworkId id, const void* input, void* output) {
  armnn::TensorInfo info = runtime.GetInputTensorInfo(id, 0);
  info.SetConstant();
  if (runtime.EnqueueWorkload(id, {{0, {info, input}}},
                              {{0, {runtime.GetOutputTensorInfo(id, 0), output}}}) !=
      armnn::Status::Success) {
    throw std::runtime_error("the inference failed");
  }
}

}  // namespace example
