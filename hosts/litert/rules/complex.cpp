// Operators on complex numbers. A value holds both floats of each in an int64, so that it moves like any
// other.

#include "hosts/litert/node.hpp"
#include "ops/bitcast.hpp"
#include "ops/fourier.hpp"
#include "ops/movement.hpp"
#include "ops/reduction.hpp"
#include "ops/slice.hpp"

namespace clfuse::litert {
namespace {

// With a last axis for the real and the imaginary part.
Value PartsOf(Builder& b, const Node& node) { return Bitcast(b, node.Input(), Element::kF32); }

template <int64_t kPart>
void LowerPart(Builder& b, const Node& node) {
  const Value part = Split(b, PartsOf(b, node), -1, {1, 1})[kPart];
  node.Give(Reshape(b, part, node.InputShape()));
}

void LowerComplexCast(Builder& b, const Node& node) {
  Require(node.Result().element == Element::kF32, "it casts complex numbers other than to float32");
  LowerPart<0>(b, node);
}

void LowerComplexAbs(Builder& b, const Node& node) {
  node.Give(Reduce(b, ops::ReduceOp::kL2, PartsOf(b, node), {node.InputShape().size()},
                   ops::ReducedAxes::kDrop, node.Result()));
}

void LowerRfft2d(Builder& b, const Node& node) {
  node.Input(1).RequireCount(2);
  const Shape lengths = node.Integers(1);
  const Value x = node.Input();
  x.RequireShape(x.Rank() >= 2, "matrices");
  Value spectrum =
      Dft(b, Unsqueeze(b, x, {-1}), -2, {.length = lengths[1], .one_sided = true}, Element::kF32);
  // A transform along one axis comes with a single row.
  if (lengths[0] != 1 || x.Extents()[x.Rank() - 2] != 1)
    spectrum = Dft(b, spectrum, -3, {.length = lengths[0]}, Element::kF32);
  node.Give(Bitcast(b, spectrum, Element::kS64));
}

}  // namespace

Rules ComplexRules() {
  return {
      {"CAST", LowerComplexCast}, {"COMPLEX_ABS", LowerComplexAbs}, {"IMAG", LowerPart<1>},
      {"REAL", LowerPart<0>},     {"RFFT2D", LowerRfft2d},
  };
}

}  // namespace clfuse::litert
