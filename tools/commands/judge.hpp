// Whether a model's results are right, and where they first go wrong.
#pragma once

#include <optional>
#include <vector>

#include "tools/hosts/model.hpp"

namespace clfuse::tools {

inline constexpr double kFloat32Tolerance = 1e-4;

// The largest relative error that rounding explains, for a model's floats at the target's precision.
double FloatTolerance(const Model& model, const Target& target);

// Weights do not count.
std::vector<InnerTensor> QuantizedTensors(const Outline& outline);

struct Limits {
  bool Allow(const Distance& distance, const Tensor& tensor) const {
    return steps && tensor.type.is_quantized ? distance.largest <= StepsFor(tensor)
                                             : distance.relative <= tolerance;
  }
  int StepsFor(const Tensor& tensor) const { return tensor.type.width == 1 ? *steps : wide_steps; }

  double tolerance = 0;
  // Without it, the tolerance holds for quantized tensors too.
  std::optional<int> steps;
  int wide_steps = 0;
};

struct Divergence {
  // In Outline::layers.
  size_t layer = 0;
  Distance distance;
  bool is_in_steps = false;
};

// Compares a model on a target with its host's CPU. No Session may be alive.
class Judge {
 public:
  struct LayerByLayer {
    std::optional<Divergence> first_wrong;
    double most_steps = 0;
    // The model's own, when all those tensors are outputs too.
    std::vector<Tensor> outputs;
  };

  Judge(Model& model, const std::vector<Tensor>& inputs, const Target& target, const Limits& limits)
      : model_(model), inputs_(inputs), target_(target), limits_(limits) {}

  // A near-tie that rounds the other way is no fault, and yet later layers spread it to many steps. So this
  // gives the CPU's layers the quantized tensors that the target computed, and judges each one by itself.
  LayerByLayer CompareEachLayer() const;

  // Making every tensor an output would undo the fusion that may be at fault, so this bisects the order of
  // the layers, and exposes only the tensors that are alive at one point. Empty if the fault then vanishes.
  std::optional<Divergence> Bisect() const;

 private:
  std::vector<Tensor> Expose(const Taps& taps, const Target& target) const;
  std::optional<Divergence> Differ(const InnerTensor& place, const Tensor& tensor,
                                   const Tensor& reference) const;

  Model& model_;
  const std::vector<Tensor>& inputs_;
  const Target& target_;
  Limits limits_;
};

}  // namespace clfuse::tools
