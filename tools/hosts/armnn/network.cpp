#include "tools/hosts/armnn/network.hpp"

#include <algorithm>
#include <armnn/IStrategy.hpp>
#include <functional>
#include <map>

#include "support/error.hpp"
#include "tools/hosts/armnn/runtime.hpp"

namespace clfuse::tools {
namespace {

using armnn::IConnectableLayer;

struct LayerVisitor : armnn::IStrategy {
  void ExecuteStrategy(const IConnectableLayer* layer, const armnn::BaseDescriptor&,
                       const std::vector<armnn::ConstTensor>&, const char*,
                       armnn::LayerBindingId id) override {
    visit(*layer, id);
  }
  std::function<void(const IConnectableLayer&, armnn::LayerBindingId)> visit;
};

const armnn::IOutputSlot& SourceOf(const IConnectableLayer& layer, unsigned input) {
  const armnn::IOutputSlot* source = layer.GetInputSlot(input).GetConnection();
  if (source == nullptr)
    Fail("the model is damaged: nothing feeds input {} of layer '{}'", input, layer.GetName());
  return *source;
}

// Lists, producers first, the layers behind `output` that vary with the inputs. `varies` holds those seen so
// far.
void ListLayers(const IConnectableLayer& output, std::map<const IConnectableLayer*, bool>& varies,
                std::vector<const IConnectableLayer*>& layers) {
  for (std::vector path{&output}; !path.empty();) {
    const IConnectableLayer* layer = path.back();
    const bool is_input = layer->GetType() == armnn::LayerType::Input;
    varies[layer] = is_input;
    for (unsigned i = 0; i < layer->GetNumInputSlots() && path.back() == layer; ++i) {
      const IConnectableLayer* producer = &SourceOf(*layer, i).GetOwningIConnectableLayer();
      if (!varies.contains(producer)) {
        path.push_back(producer);
      } else if (varies[producer]) {
        varies[layer] = true;
      }
    }
    if (path.back() != layer) continue;
    if (varies[layer] && !is_input && layer != &output) layers.push_back(layer);
    path.pop_back();
  }
}

bool IsOutput(const armnn::IOutputSlot& slot) {
  for (unsigned use = 0; use < slot.GetNumConnections(); ++use) {
    if (slot.GetConnection(use)->GetOwningIConnectableLayer().GetType() == armnn::LayerType::Output)
      return true;
  }
  return false;
}

armnn::LayerBindingId NextId(const std::vector<ArmNnNetwork::Binding>& bindings) {
  return bindings.empty() ? 0 : std::ranges::max(bindings, {}, &ArmNnNetwork::Binding::id).id + 1;
}

}  // namespace

ArmNnNetwork::ArmNnNetwork(armnn::INetworkPtr network) : network_(std::move(network)) {
  std::map<const IConnectableLayer*, bool> varies;
  LayerVisitor visitor;
  visitor.visit = [&](const IConnectableLayer& layer, armnn::LayerBindingId id) {
    if (layer.GetType() == armnn::LayerType::Input) {
      inputs_.push_back({id, layer.GetName()});
      input_layers_.push_back(&layer);
    } else if (layer.GetType() == armnn::LayerType::Output) {
      ListLayers(layer, varies, layers_);
      outputs_.push_back({id, layer.GetName()});
    }
  };
  network_->ExecuteStrategy(visitor);
  if (outputs_.empty()) Fail("the model has no output");
}

Outline ArmNnNetwork::Describe() const {
  Outline outline;
  for (const IConnectableLayer* input : input_layers_)
    outline.inputs.push_back({TensorOf(input->GetName(), input->GetOutputSlot(0).GetTensorInfo())});
  std::map<const armnn::IOutputSlot*, InnerTensor> tensors;
  for (const IConnectableLayer* layer : layers_) {
    ModelLayer described{layer->GetName(), armnn::GetLayerTypeAsCString(layer->GetType())};
    for (unsigned i = 0; i < layer->GetNumInputSlots(); ++i) {
      if (const auto read = tensors.find(&SourceOf(*layer, i)); read != tensors.end())
        described.reads.push_back(read->second);
    }
    for (unsigned i = 0; i < layer->GetNumOutputSlots(); ++i) {
      const armnn::IOutputSlot& slot = layer->GetOutputSlot(i);
      tensors[&slot] = {outline.layers.size(), i};
      described.results.push_back({slot.GetTensorInfo().IsQuantized(), IsOutput(slot)});
      outline.computes_in_halves |= slot.GetTensorInfo().GetDataType() == armnn::DataType::Float16;
    }
    outline.layers.push_back(std::move(described));
  }
  return outline;
}

void ArmNnNetwork::Add(const Taps& taps) {
  for (const auto& [layer, index] : taps.exposed) {
    // The network is ours to change; Arm NN just offers no way to walk it that keeps that right.
    armnn::IOutputSlot& slot = const_cast<IConnectableLayer*>(layers_[layer])->GetOutputSlot(index);
    const char* name = layers_[layer]->GetName();
    if (!taps.fed.empty()) {
      inputs_.push_back({NextId(inputs_), name});
      armnn::IOutputSlot& fed = network_->AddInputLayer(inputs_.back().id, name)->GetOutputSlot(0);
      fed.SetTensorInfo(slot.GetTensorInfo());
      while (slot.GetNumConnections() > 0) {
        armnn::IInputSlot& reader = *slot.GetConnection(0);
        slot.Disconnect(reader);
        fed.Connect(reader);
      }
    }
    outputs_.push_back({NextId(outputs_), name});
    slot.Connect(network_->AddOutputLayer(outputs_.back().id, name)->GetInputSlot(0));
  }
}

}  // namespace clfuse::tools
