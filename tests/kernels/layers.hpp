#pragma once

#include "tests/kernels/trial.hpp"

namespace clfuse::test {

// Layers of a transformer over the rows of a matrix, with seeded weights.
ir::Tensor Normalized(Trial& trial, const ir::Tensor& x);
ir::Tensor Dense(Trial& trial, const ir::Tensor& x, int64_t columns);

}  // namespace clfuse::test
