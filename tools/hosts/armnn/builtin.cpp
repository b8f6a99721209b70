#include "tools/hosts/armnn/builtin.hpp"

#include <algorithm>
#include <armnn/Descriptors.hpp>
#include <tuple>

namespace clfuse::tools {
namespace {

armnn::TensorInfo InfoOf(const NetworkLayer& layer) {
  const armnn::TensorShape shape(static_cast<unsigned>(layer.shape.size()), layer.shape.data());
  return {shape, armnn::DataType::Float32, 0, 0, layer.kind == NetworkLayer::Kind::kConstant};
}

template <typename Descriptor>
Descriptor WindowOf(const NetworkLayer& layer, const LayerList& layers) {
  const unsigned size = layers[layer.inputs[0]].shape[1];
  const auto padding = [&](unsigned taps) {
    const unsigned total = std::max((layer.shape[1] - 1) * layer.window.stride + taps, size) - size;
    return std::pair(total / 2, total - total / 2);
  };
  Descriptor descriptor;
  descriptor.m_DataLayout = armnn::DataLayout::NHWC;
  descriptor.m_StrideX = descriptor.m_StrideY = layer.window.stride;
  std::tie(descriptor.m_PadTop, descriptor.m_PadBottom) = padding(layer.window.height);
  std::tie(descriptor.m_PadLeft, descriptor.m_PadRight) = padding(layer.window.width);
  return descriptor;
}

armnn::OriginsDescriptor OriginsOf(const NetworkLayer& concat, const LayerList& layers) {
  std::vector<armnn::TensorShape> shapes;
  for (const size_t input : concat.inputs) shapes.push_back(InfoOf(layers[input]).GetShape());
  return armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(),
                                                 static_cast<unsigned>(concat.shape.size() - 1));
}

template <typename Descriptor>
Descriptor WithBias(Descriptor descriptor) {
  descriptor.m_BiasEnabled = true;
  return descriptor;
}

armnn::IConnectableLayer* AddLayer(armnn::INetwork& network, const NetworkLayer& layer,
                                   const LayerList& layers) {
  using Kind = NetworkLayer::Kind;
  const char* const name = layer.name.c_str();
  switch (layer.kind) {
    case Kind::kInput:
      return network.AddInputLayer(0, name);
    case Kind::kConstant:
      return network.AddConstantLayer({InfoOf(layer), layer.elements.data()}, name);
    case Kind::kConvolution:
      return network.AddConvolution2dLayer(WithBias(WindowOf<armnn::Convolution2dDescriptor>(layer, layers)),
                                           name);
    case Kind::kDepthwise:
      return network.AddDepthwiseConvolution2dLayer(
          WithBias(WindowOf<armnn::DepthwiseConvolution2dDescriptor>(layer, layers)), name);
    case Kind::kDense: {
      armnn::FullyConnectedDescriptor dense;
      dense.m_TransposeWeightMatrix = true;
      return network.AddFullyConnectedLayer(WithBias(dense), name);
    }
    case Kind::kMaxPool:
    case Kind::kAveragePool: {
      auto pool = WindowOf<armnn::Pooling2dDescriptor>(layer, layers);
      pool.m_PoolType =
          layer.kind == Kind::kMaxPool ? armnn::PoolingAlgorithm::Max : armnn::PoolingAlgorithm::Average;
      pool.m_PoolHeight = layer.window.height;
      pool.m_PoolWidth = layer.window.width;
      return network.AddPooling2dLayer(pool, name);
    }
    case Kind::kMean:
      return network.AddMeanLayer({layer.axes, true}, name);
    case Kind::kRelu:
      return network.AddActivationLayer(armnn::ActivationFunction::ReLu, name);
    case Kind::kRelu6:
      return network.AddActivationLayer({armnn::ActivationFunction::BoundedReLu, 6, 0}, name);
    case Kind::kSigmoid:
      return network.AddActivationLayer(armnn::ActivationFunction::Sigmoid, name);
    case Kind::kHardSwish:
      return network.AddActivationLayer(armnn::ActivationFunction::HardSwish, name);
    case Kind::kRsqrt:
      return network.AddElementwiseUnaryLayer(armnn::UnaryOperation::Rsqrt, name);
    case Kind::kAdd:
      return network.AddElementwiseBinaryLayer(armnn::BinaryOperation::Add, name);
    case Kind::kSubtract:
      return network.AddElementwiseBinaryLayer(armnn::BinaryOperation::Sub, name);
    case Kind::kMultiply:
      return network.AddElementwiseBinaryLayer(armnn::BinaryOperation::Mul, name);
    case Kind::kReshape:
      return network.AddReshapeLayer(InfoOf(layer).GetShape(), name);
    case Kind::kTranspose:
      return network.AddTransposeLayer(
          armnn::PermutationVector(layer.axes.data(), static_cast<unsigned>(layer.axes.size())), name);
    case Kind::kMatMul:
      return network.AddBatchMatMulLayer({}, name);
    case Kind::kConcat:
      return network.AddConcatLayer(OriginsOf(layer, layers), name);
    case Kind::kSoftmax:
      return network.AddSoftmaxLayer({}, name);
    case Kind::kOutput:
      break;
  }
  return network.AddOutputLayer(0, name);
}

}  // namespace

armnn::INetworkPtr BuildNetwork(std::string_view name, unsigned batch) {
  LayerList layers = DescribeNetwork(name, batch);
  armnn::INetworkPtr network = armnn::INetwork::Create();
  std::vector<armnn::IConnectableLayer*> added;
  for (NetworkLayer& layer : layers) {
    armnn::IConnectableLayer& ours = *added.emplace_back(AddLayer(*network, layer, layers));
    for (unsigned i = 0; i < layer.inputs.size(); ++i)
      added[layer.inputs[i]]->GetOutputSlot(0).Connect(ours.GetInputSlot(i));
    if (ours.GetNumOutputSlots() > 0) ours.GetOutputSlot(0).SetTensorInfo(InfoOf(layer));
    layer.elements = std::vector<float>();  // Arm NN has its own copy.
  }
  return network;
}

}  // namespace clfuse::tools
