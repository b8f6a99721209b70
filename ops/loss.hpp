#pragma once

#include "ops/builder.hpp"

namespace clfuse::ops {

struct LossOptions {
  enum class Reduction : uint8_t { kNone, kSum, kWeightedMean };

  Reduction reduction = Reduction::kWeightedMean;
  // One for each class.
  std::optional<Value> weights{};
  // A label that counts for nothing. So does one that is no class.
  std::optional<int64_t> ignored_label{};
};

// From the logarithms of probabilities, [batch, classes, ...], and the labels, [batch, ...].
Value NegativeLogLikelihood(Builder& builder, const Value& logarithms, const Value& labels,
                            const LossOptions& options, const Type& result);

}  // namespace clfuse::ops
