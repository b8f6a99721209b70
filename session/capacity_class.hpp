#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "compiler/capacity/pattern.hpp"
#include "session/length_formula.hpp"

namespace clfuse {

// The shapes that one graph with run-time sizes serves, and the sizes of each.
//
// It is found by lowering a seed and some shapes around it, and generalizing their graphs. There are then two
// ways to a shape's sizes. Its own lowering can always be matched, which proves the result whatever the
// samples were. And where the sizes, and all the shape arithmetic that the host did on the way, are sums and
// products of the lengths at every corner of the class and at some points inside, they are derived with no
// lowering.
class CapacityClass {
 public:
  // The class around the family's seed, and its graph. `earlier` are shapes that it should hold if it can.
  // Throws Unsupported if there is none, naming the operator.
  static std::pair<CapacityClass, ir::Graph> Find(const PartitionLowering& lower, const ShapeFamily& family,
                                                  std::span<const InputSignature> earlier);

  // The lengths that a class is meant to hold beside `length`: from a quarter of its capacity up.
  static std::pair<int64_t, int64_t> SpanAround(int64_t length);

  // `trace` is that of a lowering under ir::Tracing.
  std::optional<Sizes> Match(const Trace& trace) const { return pattern_.Match(trace); }
  std::optional<Sizes> Derive(const InputSignature& signature) const;
  // For derived sizes.
  std::any NotesFor(const std::vector<ir::Shape>& output_shapes) const { return notes_for_(output_shapes); }

  // For the log.
  std::string Describe() const;

 private:
  explicit CapacityClass(ShapeFamily family) : family_(std::move(family)) {}

  ShapeFamily family_;
  LengthBox box_;
  Pattern pattern_;
  std::optional<LengthFormula> formula_;
  decltype(LoweredPartition::notes_for) notes_for_;
};

}  // namespace clfuse
