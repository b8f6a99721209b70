#include "backend/substitution.hpp"

#include "backend/backend_context.hpp"
#include "backend/recording_support.hpp"
#include "host_abi/blob_owners.hpp"
#include "layer_support/lower_subgraph.hpp"
#include "support/log.hpp"
#include "workloads/subgraph.hpp"

namespace clfuse {
namespace {

void DeclineView(const armnn::SubgraphView& view, const std::string& reason) {
  for (const armnn::IConnectableLayer* layer : view.GetIConnectableLayers()) {
    if (CannotFallBack(layer->GetType(), layer->GetParameters())) {
      throw armnn::LayerValidationException(fmt::format(
          "GpuAcc cannot run a subgraph ({}), and no other backend can be given its NCHW depthwise "
          "convolution "
          "\"{}\", whose weights Arm NN has rearranged. Leave GpuAcc out of the preferences for this network",
          reason, layer->GetName()));
    }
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
    subgraph->graph = LowerSubgraph(view, /*nchw_depthwise_weights_permuted=*/true);
  } catch (const Unsupported& refusal) {
    DeclineView(view, refusal.what());
    views.AddFailedSubgraph(armnn::SubgraphView(view));
    return views;
  }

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
