#pragma once

#include <utility>
#include <vector>

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/schedule/matrix_view.hpp"

namespace clfuse {

// One axis of packed weights: what runs over it in the skeleton, and how far a step of it moves along N and
// K. A layout lists them from the outermost.
struct PackedAxis {
  ir::Expr variable;
  int64_t n_stride = 0;
  int64_t k_stride = 0;
};

// The right operand at the place that `layout` spells, kept within the matrix.
ir::Expr RhsInPlace(const ir::Expr& operand, const MatrixView& view, const ir::Expr& batch,
                    const std::vector<PackedAxis>& layout);

// Gives contractions their weights in the order that they read them.
class Packer {
 public:
  Packer(Buffers& buffers, const DeviceProfile& device) : buffers_(buffers), device_(device) {}

  // As RhsInPlace, but each fixed tensor that it reads with strides along both N and K is read from a packed
  // copy.
  ir::Expr Rhs(const ir::Expr& operand, const MatrixView& view, const ir::Expr& batch,
               const std::vector<PackedAxis>& layout);

  // The kernels that make the copies asked for since the last call.
  std::vector<KernelWriter> TakeKernels() { return std::exchange(kernels_, {}); }

 private:
  std::optional<ir::Expr> Pack(const ir::Expr& load, const MatrixView& view, const ir::Expr& batch,
                               const std::vector<PackedAxis>& layout);

  Buffers& buffers_;
  const DeviceProfile& device_;
  std::vector<KernelWriter> kernels_;
};

}  // namespace clfuse
