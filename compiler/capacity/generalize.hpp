#pragma once

#include <span>

#include "compiler/capacity/pattern.hpp"

namespace clfuse {

struct GeneralGraph {
  ir::Graph graph;
  Pattern pattern;
};

// One graph for many shapes, from the traces of some, which have one form. No operator has a rule for it.
//
// A number that differs among the samples becomes a size, which a run gives. A tensor has the largest shape
// that it had, and its elements within its lengths are those of the exact graph. What lies beyond them is
// padding and may be anything, since it reaches none of those elements: a reduction takes its identity past
// its length, a scatter skips those points, and a load that might pass a length is clamped to it.
//
// That holds for every graph that the pattern matches, however few the samples were. Throws Unsupported,
// naming the layer, for a difference that sizes cannot express.
GeneralGraph Generalize(std::span<const Trace* const> samples);

}  // namespace clfuse
