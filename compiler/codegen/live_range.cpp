#include "compiler/codegen/live_range.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clfuse {

LiveRange::LiveRange(const ir::Shape& extents, const ir::Index& lengths, int width) {
  // The points that no run has taken yet. Where a vector would straddle two of an axis's rows, they are
  // whole.
  int64_t inner = 1;
  int64_t grain = width;
  for (size_t axis = extents.size(); axis-- > 0;) {
    const int64_t points = extents[axis] * inner;
    if (lengths.empty() || IntegerValue(lengths[axis]) || points % grain != 0) {
      inner = points;
      continue;
    }
    runs_.push_back({points / grain, CeilDiv(lengths[axis] * inner, grain)});
    inner = grain = 1;
  }
  if (runs_.empty() || inner > 1) runs_.push_back({inner / grain, inner / grain});
  std::ranges::reverse(runs_);
}

ir::Expr LiveRange::Count() const {
  ir::Expr count = 1;
  for (const Run& run : runs_) count = count * run.live;
  return count;
}

ir::Expr LiveRange::End() const {
  ir::Expr last = 0;
  for (const Run& run : runs_) last = last * run.capacity + run.live - 1;
  return last + 1;
}

std::string LiveText::operator()(const ir::Expr& count) {
  return count->op == ir::Op::kLiteral ? std::to_string(count->number) : emitter_.Wide(count);
}

std::string LiveText::Place(const LiveRange& range, const std::string& name) {
  if (range.runs_.size() == 1) return name;
  // Each whole run before it adds a gap.
  std::string place = name;
  ir::Expr live = 1;
  int64_t capacity = 1;
  for (size_t i = range.runs_.size() - 1; i > 0; --i) {
    const auto& run = range.runs_[i];
    live = live * run.live;
    place += fmt::format(" + (int)((uint){} / (uint){}) * {}", name, (*this)(live),
                         (*this)((run.capacity - run.live) * capacity));
    capacity *= run.capacity;
  }
  return "(" + place + ")";
}

std::string LiveText::Bound(const LiveRange& range, const std::string& name) {
  std::vector<std::string> tests;
  int64_t stride = 1;
  for (size_t i = range.runs_.size() - 1; i > 0; --i) {
    const auto& run = range.runs_[i];
    tests.push_back(fmt::format("{} / {} % {} < {}", name, stride, run.capacity, (*this)(run.live)));
    stride *= run.capacity;
  }
  const std::string end = (*this)(range.End());
  return tests.empty() ? end : fmt::format("({} ? {} : 0)", fmt::join(tests, " && "), end);
}

KernelPart LiveText::Finish(const std::string& text, int64_t groups, const ir::Expr& live_groups) {
  KernelPart part{text, groups};
  if (!IntegerValue(live_groups)) {
    part.live_groups = live_groups;
    part.live_groups_text = (*this)(live_groups);
  }
  part.preamble = emitter_.Text();
  return part;
}

LiveRange LiveRangeOf(const Stage& stage, const MatrixView::Axes& axes) {
  ir::Index lengths;
  if (stage.lengths.empty()) return {axes.extents, lengths};
  for (const size_t variable : axes.variables) lengths.push_back(stage.lengths[variable]);
  return {axes.extents, lengths};
}

ir::Expr DenseAddress(const Buffer& buffer, const ir::Index& index) {
  ir::Expr address = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) address = address * buffer.lengths[axis] + index[axis];
  return address;
}

ir::Index ClampedToLengths(const Buffer& buffer, const ir::Index& index) {
  ir::Index clamped = buffer.Clamped(index);
  for (size_t axis = 0; axis < index.size(); ++axis)
    clamped[axis] = Min(clamped[axis], buffer.lengths[axis] - 1);
  return clamped;
}

ir::Expr WithinLengths(const Buffer& buffer, const ir::Index& index) {
  ir::Expr within = ir::BoolLiteral(true);
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (!IntegerValue(buffer.lengths[axis])) within = within && index[axis] < buffer.lengths[axis];
  }
  return within;
}

}  // namespace clfuse
