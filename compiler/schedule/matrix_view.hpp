#pragma once

#include <array>

#include "compiler/passes/stage.hpp"

namespace clfuse {

// A contraction seen as `batches` products of an M x K and a K x N matrix. Of attention, the second product.
class MatrixView {
 public:
  enum Role : uint8_t { kBatch, kM, kN, kK };
  // The stage's variables of one role, outermost first.
  struct Axes {
    std::vector<size_t> variables;
    ir::Shape extents;
  };

  explicit MatrixView(const Stage& stage);

  const Axes& AxesOf(Role role) const { return axes_.at(role); }
  int64_t Batches() const { return ir::ElementCount(axes_[kBatch].extents); }
  int64_t M() const { return ir::ElementCount(axes_[kM].extents); }
  int64_t N() const { return ir::ElementCount(axes_[kN].extents); }
  int64_t K() const { return ir::ElementCount(axes_[kK].extents); }
  // The run of terms over which only the last reduced axis changes: a convolution's input channels.
  int64_t InnerK() const;

  // The stage's variables at one place of the matrices.
  ir::Index Bind(const ir::Expr& batch, const ir::Expr& m, const ir::Expr& n, const ir::Expr& k) const;

 private:
  std::array<Axes, 4> axes_;
  size_t variable_count_ = 0;
};

}  // namespace clfuse
