#pragma once

#include "ops/activation.hpp"

namespace clfuse::ops {

// A layer of filters that are each the product of a vector over the features and one over time. Each unit is
// the sum of `rank` consecutive filters.
struct SvdfLayer {
  Value feature_weights;        // [filters, features]
  Value time_weights;           // [filters, steps]
  std::optional<Value> bias{};  // [units]
  int64_t rank = 1;
  Activation activation{};
};

struct SvdfStep {
  Value output;  // [batch, units]
  Value memory;
};

// `x` is [batch, features]. `memory` is [batch, filters, steps]: each filter's last responses, oldest first.
SvdfStep Svdf(Builder& builder, const SvdfLayer& layer, const Value& x, const Value& memory,
              const Type& result);

}  // namespace clfuse::ops
