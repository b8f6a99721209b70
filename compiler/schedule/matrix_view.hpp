#pragma once

#include <array>

#include "compiler/passes/program.hpp"

namespace clfuse {

// A contraction seen as `batches` products of a rows x depth and a depth x columns matrix.
class MatrixView {
 public:
  explicit MatrixView(const Stage& stage);

  int64_t Batches() const { return ir::ElementCount(groups_[kBatch].extents); }
  int64_t Rows() const { return ir::ElementCount(groups_[kRow].extents); }
  int64_t Columns() const { return ir::ElementCount(groups_[kColumn].extents); }
  int64_t Depth() const { return ir::ElementCount(groups_[kDepth].extents); }
  // The run of terms over which only the last reduced axis changes: a convolution's input channels.
  int64_t InnerDepth() const;

  // The stage's variables at one place of the matrices.
  ir::Index Bind(const ir::Expr& batch, const ir::Expr& row, const ir::Expr& column,
                 const ir::Expr& term) const;

 private:
  enum Role : uint8_t { kBatch, kRow, kColumn, kDepth };
  struct Group {
    std::vector<size_t> variables;
    ir::Shape extents;
  };

  std::array<Group, 4> groups_;
  size_t variable_count_ = 0;
};

}  // namespace clfuse
