#include "backend/depthwise_weights.hpp"

#include <string_view>

#include "workloads/subgraph.hpp"

namespace clfuse {

bool HostPermutesForUs() { return std::string_view(kBackendId) == "GpuAcc"; }

std::optional<WeightOrder> WeightOrderOf(const armnn::TensorInfo& weights, const armnn::TensorInfo& output) {
  for (const armnn::TensorShape& shape : {weights.GetShape(), output.GetShape()}) {
    const bool is_known = shape.GetDimensionality() == armnn::Dimensionality::Specified;
    if (!is_known || shape.GetNumDimensions() != 4 || !shape.AreAllDimensionsSpecified()) return {};
  }
  const auto has_channels = [&](unsigned axis) { return weights.GetShape()[axis] == output.GetShape()[1]; };
  if (has_channels(1) + has_channels(2) + has_channels(3) != 1) return {};
  if (has_channels(3)) return WeightOrder::kOriginal;
  return has_channels(1) ? WeightOrder::kPermuted : WeightOrder::kPermutedTwice;
}

}  // namespace clfuse
