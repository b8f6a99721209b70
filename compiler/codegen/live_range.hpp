#pragma once

#include <string>

#include "compiler/codegen/emitter.hpp"
#include "compiler/schedule/matrix_view.hpp"

namespace clfuse {

// The positions that a skeleton counts, as a row-major box of `extents`, of which a run needs only those
// within `lengths`. Without lengths all of this is plain numbers.
class LiveRange {
 public:
  // A position is `width` neighbouring points. `lengths` may be empty.
  LiveRange(const ir::Shape& extents, const ir::Index& lengths, int width = 1);

  // The live positions, counted without the gaps between them.
  ir::Expr Count() const;
  // For skeletons that keep the gaps: the end of the last live position, or more.
  ir::Expr End() const;

 private:
  friend class LiveText;

  // An axis with a length, and the whole ones within it.
  struct Run {
    int64_t capacity;
    ir::Expr live;
  };
  // Outermost first.
  std::vector<Run> runs_;
};

// Spells run-time counts for the blanks of a part, and computes them once at its start.
class LiveText {
 public:
  explicit LiveText(KernelWriter& writer) : emitter_(writer, 1) {}

  // Of an int that depends on sizes alone.
  std::string operator()(const ir::Expr& count);
  // The position that the skeleton's `name` stands for, if that counts without gaps.
  std::string Place(const LiveRange& range, const std::string& name);
  // A bound above the position `name` exactly if that is live.
  std::string Bound(const LiveRange& range, const std::string& name);

  // The part, of whose `groups` only the first `live_groups` run.
  KernelPart Finish(const std::string& text, int64_t groups, const ir::Expr& live_groups);

 private:
  Emitter emitter_;
};

inline ir::Expr CeilDiv(const ir::Expr& count, int64_t divisor) {
  return FloorDiv(count + (divisor - 1), divisor);
}

// The batches, rows or columns of a product.
LiveRange LiveRangeOf(const Stage& stage, const MatrixView::Axes& axes);

// The place of an element in an input or output, which is dense at its lengths.
ir::Expr DenseAddress(const Buffer& buffer, const ir::Index& index);
// For an index that may be anywhere: the nearest within the lengths, and whether it is within them.
ir::Index ClampedToLengths(const Buffer& buffer, const ir::Index& index);
ir::Expr WithinLengths(const Buffer& buffer, const ir::Index& index);

}  // namespace clfuse
