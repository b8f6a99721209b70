#pragma once

#include <utility>
#include <vector>

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/schedule/matrix_view.hpp"

namespace clfuse {

// One axis of packed weights: the skeleton's variable that runs over it, and how far a step of it moves along
// the columns and along the terms. A layout lists them from the outermost.
struct Digit {
  ir::Expr variable;
  int64_t column_weight = 0;
  int64_t term_weight = 0;
};

// Gives contractions their weights in the order that they read them.
class Packer {
 public:
  Packer(Buffers& buffers, const DeviceProfile& device) : buffers_(buffers), device_(device) {}

  // The right operand at the column and term that `layout` spells, kept within the matrix. Each fixed tensor
  // that is a plain matrix in it, or a batch of them, is read from a packed copy.
  ir::Expr Rhs(const ir::Expr& operand, const MatrixView& view, const ir::Expr& batch,
               const std::vector<Digit>& layout);

  // The kernels that make the copies asked for since the last call.
  std::vector<KernelWriter> TakeKernels() { return std::exchange(kernels_, {}); }

 private:
  std::optional<ir::Expr> Pack(const ir::Expr& load, const MatrixView& view, const ir::Expr& batch,
                               const std::vector<Digit>& layout);

  Buffers& buffers_;
  const DeviceProfile& device_;
  std::vector<KernelWriter> kernels_;
};

}  // namespace clfuse
