// When Arm NN comes to optimize for "GpuAcc" or "CpuAcc", it first permutes the weights of every NCHW
// depthwise convolution in the graph, whichever backend holds it. CpuRef then computes such a layer wrong
// without a word. Backends take their turns in no fixed order, so under another id only the weights' shape
// tells what happened.
#pragma once

#include <armnn/Tensor.hpp>
#include <optional>

namespace clfuse {

enum class WeightOrder {
  kOriginal,       // [1, H, W, C]
  kPermuted,       // [1, C, H, W]
  kPermutedTwice,  // [1, W, C, H]
};

inline constexpr const char* kUnknownWeightOrder =
    "an NCHW depthwise filter is as high or as wide as it has channels, which hides whether Arm NN has "
    "permuted it";

// Whether this plugin's own id brings the permutation about.
bool HostPermutesForUs();

// Nothing unless exactly one axis of the weights is as long as the output has channels.
std::optional<WeightOrder> WeightOrderOf(const armnn::TensorInfo& weights, const armnn::TensorInfo& output);

}  // namespace clfuse
