// Operators that change a tensor's type, and those that make a tensor from shapes and scalars.

#include "ops/conversion.hpp"

#include <cmath>

#include "hosts/litert/node.hpp"
#include "ops/bitcast.hpp"
#include "ops/movement.hpp"

namespace clfuse::litert {
namespace {

void LowerQuantize(Builder& b, const Node& node) {
  const Value x = node.ScaledInput(0);
  x.RequireType(x.type.IsFloat() || x.type.IsQuantized(), "a float or a quantized one");
  Require(node.ScaledResult().IsQuantized(), "the output has no scale");
  node.Give(ConvertTo(b, x, node.ScaledResult()));
}

void LowerDequantize(Builder& b, const Node& node) {
  const Value x = node.Input();
  x.RequireType(x.type.IsFloat() || x.type.IsQuantized(), "a float or a quantized one");
  node.Give(ConvertTo(b, x, node.Result()));
}

// A constant is dense by the time that a rule sees it.
void LowerDensify(Builder& /*b*/, const Node& node) { node.Give(node.Input()); }

void LowerCast(Builder& b, const Node& node) { node.Give(Cast(b, node.Input(), node.Result().element)); }

void LowerShape(Builder& b, const Node& node) {
  node.Give(Integers(b, node.InputShape(), node.Result().element));
}

void LowerRank(Builder& b, const Node& node) {
  node.Give(Reshape(b, Integers(b, {std::ssize(node.InputShape())}, Element::kS32), {}));
}

void LowerBroadcastArgs(Builder& b, const Node& node) {
  node.Give(Integers(b, ops::BroadcastShape(node.Integers(0), node.Integers(1)), node.Result().element));
}

void LowerFill(Builder& b, const Node& node) {
  node.Give(BroadcastTo(b, Reshape(b, node.Input(1), {}), node.Integers(0)));
}

void LowerZerosLike(Builder& b, const Node& node) {
  node.Give(Fill(b, node.InputShape(), 0, node.Result().element));
}

void LowerRange(Builder& b, const Node& node) {
  const bool floats = node.Input().type.IsFloat();
  const auto number = [&](size_t i) -> double {
    if (!floats) return static_cast<double>(node.Integer(i));
    const std::optional<float> known = b.KnownScalar(node.Input(i));
    Require(known.has_value(), "input {} decides a shape, and is known only when the model runs", i);
    return *known;
  };
  const double span = number(1) - number(0);
  // The host divides floats as floats, which decides whether the last element is there.
  const double steps = floats ? static_cast<float>(span) / static_cast<float>(number(2)) : span / number(2);
  Require(steps >= 0 && steps <= ir::kMaxElements, "the range has {} steps", steps);
  node.Give(Sequence(b, node.Input(0), node.Input(2), std::llround(std::ceil(steps)), node.Result()));
}

void LowerFakeQuant(Builder& b, const Node& node) {
  const auto p = node.Params<abi::FakeQuantParams>();
  Require(!p.narrow_range && p.num_bits >= 1 && p.num_bits <= 16, "it has a narrow range, or {} bits",
          p.num_bits);
  node.Give(FakeQuantize(b, node.Input(), p.min, p.max, (1 << p.num_bits) - 1));
}

void LowerBucketize(Builder& b, const Node& node) {
  const auto p = node.Params<abi::BucketizeParams>();
  node.Give(Bucketize(b, node.Input(), {p.boundaries, p.boundaries + p.num_boundaries}));
}

void LowerBitcast(Builder& b, const Node& node) {
  node.Give(Bitcast(b, node.Input(), node.Result().element));
}

}  // namespace

Rules ConversionRules() {
  return {
      {"BITCAST", LowerBitcast},
      {"BROADCAST_ARGS", LowerBroadcastArgs},
      {"BUCKETIZE", LowerBucketize},
      {"CAST", LowerCast},
      {"DENSIFY", LowerDensify},
      {"DEQUANTIZE", LowerDequantize},
      {"FAKE_QUANT", LowerFakeQuant},
      {"FILL", LowerFill},
      {"QUANTIZE", LowerQuantize},
      {"RANGE", LowerRange},
      {"RANK", LowerRank},
      {"SHAPE", LowerShape},
      {"ZEROS_LIKE", LowerZerosLike},
  };
}

}  // namespace clfuse::litert
