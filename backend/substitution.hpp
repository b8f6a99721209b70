#pragma once

#include <armnn/backends/OptimizationViews.hpp>

namespace clfuse {

// Replaces all of `view` with one PreCompiled layer that holds its IR, or hands all of it to the next
// backend. Throws if neither would give the right result.
armnn::OptimizationViews SubstituteSubgraph(const armnn::SubgraphView& view,
                                            const armnn::ModelOptions& options);

}  // namespace clfuse
