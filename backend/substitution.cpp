#include "backend/substitution.hpp"

#include "backend/backend_context.hpp"
#include "backend/depthwise_weights.hpp"
#include "backend/recording_support.hpp"
#include "host_abi/blob_owners.hpp"
#include "layer_support/lower_subgraph.hpp"
#include "support/log.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

// The order of a layer's weights as the host now has them; nothing if that cannot be told.
std::optional<WeightOrder> PresentOrder(const armnn::IConnectableLayer& depthwise) {
  const std::optional<WeightOrder> order = WeightOrderOf(
      depthwise.GetInputSlot(1).GetConnection()->GetTensorInfo(), depthwise.GetOutputSlot(0).GetTensorInfo());
  if (HostPermutesForUs() && order != WeightOrder::kPermutedTwice) return WeightOrder::kPermuted;
  return order;
}

// The host permutes the whole graph at once, so any NCHW depthwise convolution speaks for the others.
bool HasPermutedWeights(const armnn::SubgraphView& view) {
  bool permuted = false;
  for (const armnn::IConnectableLayer* layer : view.GetIConnectableLayers()) {
    if (!IsNchwDepthwise(layer->GetType(), layer->GetParameters())) continue;
    const std::optional<WeightOrder> order = PresentOrder(*layer);
    Require(order.has_value(), "{}", kUnknownWeightOrder);
    Require(order != WeightOrder::kPermutedTwice, "Arm NN has permuted weights for both GpuAcc and CpuAcc");
    permuted = order == WeightOrder::kPermuted;
  }
  return permuted;
}

void DeclineView(const armnn::SubgraphView& view, const std::string& reason) {
  for (const armnn::IConnectableLayer* layer : view.GetIConnectableLayers()) {
    if (!IsNchwDepthwise(layer->GetType(), layer->GetParameters())) continue;
    if (PresentOrder(*layer) == WeightOrder::kOriginal) continue;
    throw armnn::LayerValidationException(fmt::format(
        "{0} cannot run a subgraph ({1}), and no other backend can be given its NCHW depthwise convolution "
        "\"{2}\", whose weights Arm NN may have rearranged. Leave {0} out of the preferences for this "
        "network",
        kBackendId, reason, layer->GetName()));
  }
  Warn("leaving {} layers to the next backend: {}", view.GetIConnectableLayers().size(), reason);
  for (const armnn::IConnectableLayer* layer : view.GetIConnectableLayers())
    RecordDeclined(layer->GetType(), reason);
}

}  // namespace

armnn::OptimizationViews SubstituteSubgraph(const armnn::SubgraphView& view,
                                            const armnn::ModelOptions& options) {
  armnn::OptimizationViews views(options);
  auto subgraph = std::make_unique<Subgraph>();
  subgraph->declined = DeclinedOnThisThread();
  try {
    // An application may assign layers to us without asking.
    const std::string unavailable = WhyUnavailable();
    Require(unavailable.empty(), "{}", unavailable);
    subgraph->graph = LowerSubgraph(view, HasPermutedWeights(view));
    RequireSomeDeviceFits(subgraph->graph);
  } catch (const Unsupported& refusal) {
    DeclineView(view, refusal.what());
    views.AddFailedSubgraph(armnn::SubgraphView(view));
    return views;
  }

  subgraph->edges = RecordTaken(view);
  Subgraph& held_by_layer = *subgraph;
  armnn::CompiledBlobPtr blob(subgraph.release(),
                              [](const void* held) { delete static_cast<const Subgraph*>(held); });
  armnn::IConnectableLayer* layer = views.GetINetwork()->AddPrecompiledLayer(
      armnn::PreCompiledDescriptor(view.GetNumInputSlots(), view.GetNumOutputSlots()), std::move(blob),
      armnn::BackendId(kBackendId), "ClFuseSubgraph");
  held_by_layer.owners = BlobOwners(*layer, &held_by_layer);
  views.AddSubstitution({view, armnn::SubgraphView(layer)});
  return views;
}

}  // namespace clfuse
