#include "layer_support/lower_subgraph.hpp"

#include <armnn/INetwork.hpp>
#include <armnn/TypesUtils.hpp>
#include <armnn/backends/SubgraphView.hpp>
#include <armnn/backends/TensorHandle.hpp>
#include <exception>
#include <map>
#include <set>

#include "layer_support/layer.hpp"
#include "ops/movement.hpp"

namespace clfuse {
namespace {

using armnn::IConnectableLayer;
using armnn::LayerType;
using LayerSource = lowering::Layer::Source;

constexpr size_t kMaxLayers = 50000;

const armnn::IOutputSlot& ProducerOf(const armnn::IInputSlot& slot) {
  if (slot.GetConnection() == nullptr) Fail<Unsupported>("input {} is not connected", slot.GetSlotIndex());
  return *slot.GetConnection();
}

// Producers first. Going depth first from the outputs keeps each tensor's life short.
std::vector<const IConnectableLayer*> SortLayers(const armnn::SubgraphView& view) {
  const auto& layers = view.GetIConnectableLayers();
  std::set<const IConnectableLayer*> unvisited(layers.begin(), layers.end());
  std::vector<const IConnectableLayer*> roots;
  for (const armnn::IOutputSlot* slot : view.GetIOutputSlots())
    roots.push_back(&slot->GetOwningIConnectableLayer());
  roots.insert(roots.end(), layers.begin(), layers.end());

  std::vector<const IConnectableLayer*> sorted;
  std::vector<std::pair<const IConnectableLayer*, unsigned>> path;  // A layer and its next input slot.
  for (const IConnectableLayer* root : roots) {
    if (unvisited.erase(root) != 0) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [layer, slot] = path.back();
      if (slot == layer->GetNumInputSlots()) {
        sorted.push_back(layer);
        path.pop_back();
        continue;
      }
      const IConnectableLayer* producer =
          &ProducerOf(layer->GetInputSlot(slot++)).GetOwningIConnectableLayer();
      if (unvisited.erase(producer) != 0) path.emplace_back(producer, 0);
    }
  }
  return sorted;
}

// Other layers answer GetConstantTensorsByRef with the constants among their inputs.
bool HoldsTensors(LayerType type) {
  using enum LayerType;
  return type == Constant || type == BatchNormalization || type == TransposeConvolution2d ||
         type == DetectionPostProcess || type == Lstm || type == QLstm || type == QuantizedLstm ||
         type == UnidirectionalSequenceLstm;
}

class SubgraphLowering {
 public:
  explicit SubgraphLowering(bool depthwise_weights_permuted)
      : depthwise_weights_permuted_(depthwise_weights_permuted) {}

  ir::Graph Run(const armnn::SubgraphView& view) {
    Require(view.GetIConnectableLayers().size() <= kMaxLayers,
            "the subgraph has {} layers, its constants included; the limit is {}",
            view.GetIConnectableLayers().size(), kMaxLayers);
    for (const armnn::IInputSlot* slot : view.GetIInputSlots()) {
      const armnn::IOutputSlot& producer = ProducerOf(*slot);
      const armnn::TensorInfo& info = producer.GetTensorInfo();
      tensors_.emplace(&producer, graph_.AddInput(lowering::ShapeOf(info, "an input of the subgraph"),
                                                  lowering::StorageOf(info.GetDataType())));
    }
    for (const IConnectableLayer* layer : SortLayers(view)) {
      const std::string type = armnn::GetLayerTypeAsCString(layer->GetType());
      const std::string name = layer->GetName();
      graph_.BeginLayer(name.empty() ? type : name);
      try {
        Lower(*layer);
      } catch (const Unsupported& error) {
        std::throw_with_nested(
            Unsupported(type + (name.empty() ? "" : " \"" + name + "\"") + ": " + error.what()));
      }
    }
    for (const armnn::IOutputSlot* slot : view.GetIOutputSlots())
      graph_.AddOutput(tensors_.at(slot), lowering::StorageOf(slot->GetTensorInfo().GetDataType()));
    return std::move(graph_);
  }

 private:
  void Lower(const IConnectableLayer& layer) {
    if (layer.GetNumOutputSlots() == 0) return;
    std::vector<std::optional<LayerSource>> inputs;
    for (unsigned slot = 0; slot < layer.GetNumInputSlots(); ++slot)
      inputs.emplace_back(Read(layer.GetInputSlot(slot)));
    if (depthwise_weights_permuted_ && IsNchwDepthwise(layer.GetType(), layer.GetParameters()))
      inputs.at(1) = Unpermuted(Read(layer.GetInputSlot(1)));
    if (HoldsTensors(layer.GetType())) {
      for (const auto& handle : layer.GetConstantTensorsByRef()) inputs.push_back(Share(handle.get()));
    }
    std::vector<armnn::TensorInfo> outputs;
    for (unsigned slot = 0; slot < layer.GetNumOutputSlots(); ++slot) {
      outputs.push_back(layer.GetOutputSlot(slot).GetTensorInfo());
    }
    const std::vector<ir::Tensor> results =
        lowering::Layer(builder_, layer.GetParameters(), std::move(inputs), std::move(outputs))
            .Lower(layer.GetType());
    for (unsigned slot = 0; slot < results.size(); ++slot)
      tensors_.emplace(&layer.GetOutputSlot(slot), results[slot]);
  }

  // A slot may override its producer's info, which stands for a reshape.
  LayerSource Read(const armnn::IInputSlot& slot) {
    const armnn::IOutputSlot& producer = ProducerOf(slot);
    const std::string name = fmt::format("input {}", slot.GetSlotIndex());
    const auto found = tensors_.find(&producer);
    Require(found != tensors_.end(), "{} is neither computed in the subgraph nor one of its inputs", name);
    armnn::TensorInfo info = slot.GetTensorInfo();
    // ReduceFp32ToFp16 changes the producer's type and forgets the override.
    info.SetDataType(producer.GetTensorInfo().GetDataType());
    const ir::Shape shape = lowering::ShapeOf(info, name);
    Require(ir::ElementCount(shape) == ir::ElementCount(found->second.shape),
            "{} has the shape {}, but its producer gives {}", name, ops::Describe(shape),
            ops::Describe(found->second.shape));
    return {ops::Reshaped(graph_, found->second, shape), info};
  }

  std::optional<LayerSource> Share(const std::shared_ptr<armnn::ConstTensorHandle>& handle) {
    if (handle == nullptr) return std::nullopt;
    const armnn::TensorInfo& info = handle->GetTensorInfo();
    const ir::Shape shape = lowering::ShapeOf(info, "a constant");
    const std::shared_ptr<const void> data(handle, handle->Map(true));
    Require(data != nullptr, "a constant of the shape {} has no data", ops::Describe(shape));
    return LayerSource{graph_.AddConstant(shape, lowering::StorageOf(info.GetDataType()), data), info};
  }

  // From [1, C, H, W] back to [1, H, W, C], the order that the layer documents and that support queries see.
  LayerSource Unpermuted(LayerSource weights) {
    const std::string name = "the weight tensor";
    const ops::Type type = lowering::TypeOf(builder_, weights.info, lowering::WideIntegers::kScaled, name);
    const ops::Value restored = ops::Transpose(builder_, {weights.tensor, type, name}, {0, 2, 3, 1});
    const armnn::TensorShape permuted = weights.info.GetShape();
    weights.info.SetShape({permuted[0], permuted[2], permuted[3], permuted[1]});
    if (const auto axis = restored.type.QuantizedAxis())
      weights.info.SetQuantizationDim(static_cast<unsigned>(*axis));
    return {restored.stored, weights.info};
  }

  bool depthwise_weights_permuted_;
  ir::Graph graph_;
  ops::Builder builder_{graph_};
  std::map<const armnn::IOutputSlot*, ir::Tensor> tensors_;
};

}  // namespace

bool IsNchwDepthwise(LayerType type, const armnn::BaseDescriptor& descriptor) {
  return type == LayerType::DepthwiseConvolution2d &&
         static_cast<const armnn::DepthwiseConvolution2dDescriptor&>(descriptor).m_DataLayout ==
             armnn::DataLayout::NCHW;
}

ir::Graph LowerSubgraph(const armnn::SubgraphView& view, bool nchw_depthwise_weights_permuted) {
  return SubgraphLowering(nchw_depthwise_weights_permuted).Run(view);
}

}  // namespace clfuse
