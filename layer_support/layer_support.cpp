#include "layer_support/layer_support.hpp"

#include <armnn/Exceptions.hpp>

#include "layer_support/layer.hpp"

namespace clfuse {
namespace {

using armnn::LayerType;
using InfoPointers = std::vector<const armnn::TensorInfo*>;

// Where a query keeps the outputs among its infos. The others are the inputs, in order.
struct OutputPlace {
  size_t first = 0;
  size_t count = 1;
};

OutputPlace FindOutputs(LayerType type, size_t info_count) {
  switch (type) {
    case LayerType::BatchNormalization:
    case LayerType::Convolution2d:
    case LayerType::Convolution3d:
    case LayerType::DepthwiseConvolution2d:
    case LayerType::FullyConnected:
    case LayerType::TransposeConvolution2d:
      return {1, 1};
    case LayerType::Splitter:
      return {1, info_count - 1};
    case LayerType::DetectionPostProcess:
    case LayerType::Lstm:
      return {3, 4};
    case LayerType::QLstm:
    case LayerType::UnidirectionalSequenceLstm:
      return {3, 3};
    case LayerType::QuantizedLstm:
      return {3, 2};
    default:
      return {info_count - 1, 1};
  }
}

// In the order in which the layers hold them.
InfoPointers HeldInfos(const armnn::LstmInputParamsInfo& p) {
  return {p.m_InputToForgetWeights,    p.m_InputToCellWeights,
          p.m_InputToOutputWeights,    p.m_RecurrentToForgetWeights,
          p.m_RecurrentToCellWeights,  p.m_RecurrentToOutputWeights,
          p.m_ForgetGateBias,          p.m_CellBias,
          p.m_OutputGateBias,          p.m_InputToInputWeights,
          p.m_RecurrentToInputWeights, p.m_InputGateBias,
          p.m_ProjectionWeights,       p.m_ProjectionBias,
          p.m_CellToInputWeights,      p.m_CellToForgetWeights,
          p.m_CellToOutputWeights,     p.m_InputLayerNormWeights,
          p.m_ForgetLayerNormWeights,  p.m_CellLayerNormWeights,
          p.m_OutputLayerNormWeights};
}

InfoPointers HeldInfos(const armnn::QuantizedLstmInputParamsInfo& p) {
  return {p.m_InputToInputWeights,
          p.m_InputToForgetWeights,
          p.m_InputToCellWeights,
          p.m_InputToOutputWeights,
          p.m_RecurrentToInputWeights,
          p.m_RecurrentToForgetWeights,
          p.m_RecurrentToCellWeights,
          p.m_RecurrentToOutputWeights,
          p.m_InputGateBias,
          p.m_ForgetGateBias,
          p.m_CellBias,
          p.m_OutputGateBias};
}

// Lowers the layer into a graph of its own. Throws Unsupported.
ir::Graph LowerAlone(LayerType type, const std::vector<armnn::TensorInfo>& infos, const InfoPointers& held,
                     const armnn::BaseDescriptor& descriptor) {
  const auto [first, count] = FindOutputs(type, infos.size());
  Require(!infos.empty() && first + count <= infos.size(), "{} tensors are too few", infos.size());
  InfoPointers given;
  for (size_t i = 0; i < infos.size(); ++i) {
    // A Constant's one info stands for the tensor that it holds, too.
    if (i < first || i >= first + count || type == LayerType::Constant) given.push_back(&infos[i]);
  }

  ir::Graph graph;
  graph.BeginLayer(armnn::GetLayerTypeAsCString(type));
  std::vector<std::optional<lowering::Layer::Source>> inputs;
  for (const armnn::TensorInfo* info : ops::Joined(given, held)) {
    auto& input = inputs.emplace_back();
    // A default info stands for a bias that is switched off.
    if (info == nullptr || *info == armnn::TensorInfo()) continue;
    const ir::Shape shape = lowering::ShapeOf(*info, fmt::format("input {}", inputs.size() - 1));
    input = {graph.AddInput(shape, lowering::StorageOf(info->GetDataType())), *info};
  }
  ops::Builder builder(graph);
  lowering::Layer layer(builder, descriptor, std::move(inputs), ops::Part(infos, first, first + count));
  for (const ir::Tensor& output : layer.Lower(type)) graph.AddOutput(output);
  return graph;
}

}  // namespace

bool LayerSupport::IsLayerSupported(
    const LayerType& type, const std::vector<armnn::TensorInfo>& infos,
    const armnn::BaseDescriptor& descriptor, const armnn::Optional<armnn::LstmInputParamsInfo>& lstm,
    const armnn::Optional<armnn::QuantizedLstmInputParamsInfo>& quantized_lstm,
    armnn::Optional<std::string&> reason) const {
  // These compute nothing: they only hand a tensor to or from the host.
  if (type == LayerType::Input || type == LayerType::Output || type == LayerType::Map ||
      type == LayerType::Unmap) {
    return true;
  }
  const auto decline = [&](const std::exception& error) {
    if (reason.has_value())
      reason.value() = fmt::format("{}: {}", armnn::GetLayerTypeAsCString(type), error.what());
    return false;
  };
  InfoPointers held;
  if (lstm.has_value()) held = HeldInfos(lstm.value());
  if (quantized_lstm.has_value()) held = HeldInfos(quantized_lstm.value());
  try {
    Vet(LowerAlone(type, infos, held, descriptor));
    return true;
  } catch (const Error& error) {
    return decline(error);
  } catch (const armnn::Exception& error) {
    return decline(error);
  }
}

}  // namespace clfuse
