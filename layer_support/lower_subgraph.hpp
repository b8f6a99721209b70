#pragma once

#include <armnn/Descriptors.hpp>

#include "compiler/ir/graph.hpp"

namespace armnn {
class SubgraphView;
}

namespace clfuse {

bool IsNchwDepthwise(armnn::LayerType type, const armnn::BaseDescriptor& descriptor);

// Lowers every layer of `view`, in any order, to one graph whose input and output i are the view's slots i.
// Of input slots with one producer only the first is read. Constants share their data with the host's layers.
//
// `nchw_depthwise_weights_permuted` says that the host has turned the weights of NCHW depthwise convolutions
// from [1, H, W, C] to [1, C, H, W], as it does for the id "GpuAcc".
//
// Throws Unsupported with a reason that names the layer, and with the layer's own refusal nested in it.
ir::Graph LowerSubgraph(const armnn::SubgraphView& view, bool nchw_depthwise_weights_permuted);

}  // namespace clfuse
