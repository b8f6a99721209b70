#include "tools/models/builder.hpp"

#include <algorithm>
#include <armnn/Descriptors.hpp>
#include <cmath>

#include "support/arithmetic.hpp"

namespace clfuse::tools {
namespace {

using Value = NetworkBuilder::Value;

constexpr float kBiasDeviation = 0.05F;

const armnn::TensorShape& Extents(Value x) { return x->GetTensorInfo().GetShape(); }

Value Wire(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
           const armnn::TensorShape& shape) {
  for (unsigned i = 0; i < inputs.size(); ++i) inputs[i]->Connect(layer->GetInputSlot(i));
  layer->GetOutputSlot(0).SetTensorInfo({shape, armnn::DataType::Float32});
  return &layer->GetOutputSlot(0);
}

template <typename Descriptor>
Descriptor SameWindow(Value x, unsigned window, unsigned stride) {
  const unsigned size = Extents(x)[1];
  const unsigned padding = std::max((CeilDiv(size, stride) - 1) * stride + window, size) - size;
  Descriptor descriptor;
  descriptor.m_DataLayout = armnn::DataLayout::NHWC;
  descriptor.m_StrideX = descriptor.m_StrideY = stride;
  descriptor.m_PadLeft = descriptor.m_PadTop = padding / 2;
  descriptor.m_PadRight = descriptor.m_PadBottom = padding - padding / 2;
  return descriptor;
}

armnn::TensorShape Strided(Value x, unsigned stride, unsigned channels) {
  const unsigned size = CeilDiv(Extents(x)[1], stride);
  return {Extents(x)[0], size, size, channels};
}

// Makes up for a rectifier, which halves the mean square.
float HeDeviation(unsigned fan_in) { return std::sqrt(2.0F / static_cast<float>(fan_in)); }

}  // namespace

NetworkBuilder::NetworkBuilder() : network_(armnn::INetwork::Create()) {}

Value NetworkBuilder::Input(unsigned batch, unsigned size) {
  return Wire(network_->AddInputLayer(0, "image"), {}, {batch, size, size, 3});
}

Value NetworkBuilder::Convolution(Value x, unsigned channels, unsigned window, unsigned stride, float gain) {
  auto descriptor = SameWindow<armnn::Convolution2dDescriptor>(x, window, stride);
  descriptor.m_BiasEnabled = true;
  const float deviation = gain * HeDeviation(window * window * ChannelsOf(x));
  return Wire(
      network_->AddConvolution2dLayer(descriptor, NextName("conv").c_str()),
      {x, Weights({channels, window, window, ChannelsOf(x)}, deviation), Weights({channels}, kBiasDeviation)},
      Strided(x, stride, channels));
}

Value NetworkBuilder::Depthwise(Value x, unsigned window, unsigned stride) {
  auto descriptor = SameWindow<armnn::DepthwiseConvolution2dDescriptor>(x, window, stride);
  descriptor.m_BiasEnabled = true;
  const unsigned channels = ChannelsOf(x);
  return Wire(network_->AddDepthwiseConvolution2dLayer(descriptor, NextName("depthwise").c_str()),
              {x, Weights({1, window, window, channels}, HeDeviation(window * window)),
               Weights({channels}, kBiasDeviation)},
              Strided(x, stride, channels));
}

Value NetworkBuilder::MaxPool(Value x, unsigned window, unsigned stride) {
  auto descriptor = SameWindow<armnn::Pooling2dDescriptor>(x, window, stride);
  descriptor.m_PoolType = armnn::PoolingAlgorithm::Max;
  descriptor.m_PoolWidth = descriptor.m_PoolHeight = window;
  return Wire(network_->AddPooling2dLayer(descriptor, NextName("pool").c_str()), {x},
              Strided(x, stride, ChannelsOf(x)));
}

Value NetworkBuilder::GlobalMean(Value x) {
  return Wire(network_->AddMeanLayer({{1, 2}, true}, NextName("mean").c_str()), {x},
              {Extents(x)[0], 1, 1, ChannelsOf(x)});
}

Value NetworkBuilder::Activate(Value x, Activation activation) {
  const auto apply = [&](const char* kind, const armnn::ActivationDescriptor& descriptor) {
    return Wire(network_->AddActivationLayer(descriptor, NextName(kind).c_str()), {x}, Extents(x));
  };
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      return apply("relu", armnn::ActivationFunction::ReLu);
    case Activation::kRelu6:
      return apply("relu", {armnn::ActivationFunction::BoundedReLu, 6, 0});
    case Activation::kSigmoid:
      return apply("sigmoid", armnn::ActivationFunction::Sigmoid);
    case Activation::kSwish:
      return Multiply(x, Activate(x, Activation::kSigmoid));
  }
  return x;
}

Value NetworkBuilder::Add(Value x, Value y) {
  return Wire(network_->AddElementwiseBinaryLayer(armnn::BinaryOperation::Add, NextName("add").c_str()),
              {x, y}, Extents(x));
}

Value NetworkBuilder::Multiply(Value x, Value y) {
  return Wire(network_->AddElementwiseBinaryLayer(armnn::BinaryOperation::Mul, NextName("mul").c_str()),
              {x, y}, Extents(x));
}

armnn::INetworkPtr NetworkBuilder::Classify(Value features, unsigned classes) && {
  const unsigned batch = Extents(features)[0], channels = ChannelsOf(features);
  const armnn::TensorShape rows{batch, channels}, scores{batch, classes};
  Value x = Wire(network_->AddReshapeLayer(rows, "flatten"), {features}, rows);

  armnn::FullyConnectedDescriptor dense;
  dense.m_BiasEnabled = dense.m_TransposeWeightMatrix = true;
  x = Wire(network_->AddFullyConnectedLayer(dense, "logits"),
           {x, Weights({classes, channels}, HeDeviation(channels)), Weights({classes}, kBiasDeviation)},
           scores);
  x = Wire(network_->AddSoftmaxLayer({}, "softmax"), {x}, scores);
  x->Connect(network_->AddOutputLayer(0, "scores")->GetInputSlot(0));
  return std::move(network_);
}

std::string NetworkBuilder::NextName(const char* kind) { return kind + std::to_string(++layer_count_); }

Value NetworkBuilder::Weights(const armnn::TensorShape& shape, float deviation) {
  // The standard's distributions differ between libraries; its generators do not.
  const float bound = deviation * std::sqrt(3.0F);
  std::vector<float> values(shape.GetNumElements());
  for (float& value : values) value = bound * (static_cast<float>(random_()) * 0x1p-31F - 1);
  const armnn::TensorInfo info(shape, armnn::DataType::Float32, 0, 0, true);
  Value weights = &network_->AddConstantLayer({info, values.data()}, "weights")->GetOutputSlot(0);
  weights->SetTensorInfo(info);
  return weights;
}

}  // namespace clfuse::tools
