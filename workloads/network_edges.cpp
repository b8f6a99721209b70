#include "workloads/network_edges.hpp"

#include <armnn/IStrategy.hpp>
#include <common/include/ProfilingGuid.hpp>
#include <vector>

#include "support/error.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

using Layer = armnn::IConnectableLayer;

// Of an Input or Output layer, which tells only a visitor.
armnn::LayerBindingId BindingOf(const Layer& layer) {
  struct Visitor : armnn::IStrategy {
    void ExecuteStrategy(const Layer* /*layer*/, const armnn::BaseDescriptor& /*descriptor*/,
                         const std::vector<armnn::ConstTensor>& /*constants*/, const char* /*name*/,
                         armnn::LayerBindingId id) override {
      binding = id;
    }
    armnn::LayerBindingId binding = 0;
  } visitor;
  layer.ExecuteStrategy(visitor);
  return visitor.binding;
}

std::vector<const Layer*> ReadersOf(const armnn::IOutputSlot& slot) {
  std::vector<const Layer*> readers;
  for (unsigned i = 0; i < slot.GetNumConnections(); ++i)
    readers.push_back(&slot.GetConnection(i)->GetOwningIConnectableLayer());
  return readers;
}

bool IsOutput(const Layer* layer) { return layer->GetType() == armnn::LayerType::Output; }

}  // namespace

void NetworkEdges::Explore(const Layer& start) {
  for (std::vector<const Layer*> pending = {&start}; !pending.empty();) {
    const Layer& layer = *pending.back();
    pending.pop_back();
    if (!explored_.insert(layer.GetGuid()).second) continue;
    for (unsigned i = 0; i < layer.GetNumInputSlots(); ++i) {
      if (const armnn::IOutputSlot* source = layer.GetInputSlot(i).GetConnection())
        pending.push_back(&source->GetOwningIConnectableLayer());
    }
    for (unsigned i = 0; i < layer.GetNumOutputSlots(); ++i) {
      for (const Layer* reader : ReadersOf(layer.GetOutputSlot(i))) {
        pending.push_back(reader);
        if (layer.GetType() == armnn::LayerType::Input && !IsOutput(reader))
          ++foreign_readers_[BindingOf(layer)];
      }
    }
    if (IsOutput(&layer)) {
      copied_outputs_.insert(BindingOf(layer));
      ++outputs_found_;
    }
  }
}

void NetworkEdges::Survey(const armnn::SubgraphView& view, size_t outputs) {
  outputs_ = outputs;
  const std::unordered_set<const Layer*> ours(view.GetIConnectableLayers().begin(),
                                              view.GetIConnectableLayers().end());
  for (const Layer* layer : view.GetIConnectableLayers()) Explore(*layer);
  for (const armnn::IInputSlot* slot : view.GetIInputSlots()) {
    const Layer& source = slot->GetConnection()->GetOwningIConnectableLayer();
    if (source.GetType() == armnn::LayerType::Input) --foreign_readers_[BindingOf(source)];
  }
  for (const armnn::IOutputSlot* slot : view.GetIOutputSlots()) {
    std::vector<const Layer*> readers = ReadersOf(*slot);
    std::erase_if(readers, [&](const Layer* reader) { return ours.contains(reader); });
    if (readers.size() == 1 && IsOutput(readers[0])) copied_outputs_.erase(BindingOf(*readers[0]));
  }
}

void NetworkEdges::RequireImported(const MemoryRequest& request) const {
  if (outputs_found_ < outputs_)
    RefuseDmaBufs(request, fmt::format("a separate part of the network does not run on {}", kBackendId));
  for (const auto& [binding, readers] : foreign_readers_) {
    if (readers > 0)
      RefuseDmaBufs({.inputs = request.inputs}, fmt::format("another backend reads input {}", binding));
  }
  for (const armnn::LayerBindingId binding : copied_outputs_) {
    RefuseDmaBufs(
        {.outputs = request.outputs},
        fmt::format("output {} is not written by {}, or is also another output or read outside its subgraph",
                    binding, kBackendId));
  }
}

void RefuseDmaBufs(const MemoryRequest& request, std::string_view cause) {
  for (const std::optional<MemorySource>& source : {request.inputs, request.outputs}) {
    if (source && source != MemorySource::kHost)
      Fail("Arm NN would copy a dma-buf's descriptor as data, so map the buffer and pass it as Malloc: {}",
           cause);
  }
}

}  // namespace clfuse
