#include "ops/bitcast.hpp"

namespace clfuse::ops {
namespace {

bool HasPlainBytes(Element element) {
  return element == Element::kF32 || (Type(element).StoresIntegers() && BitsOf(element) >= 8);
}

}  // namespace

Value Bitcast(Builder& builder, const Value& x, Element result) {
  const Element source = x.type.element;
  if (source == result) return x.Unquantized();
  Require(HasPlainBytes(source) && HasPlainBytes(result), "the bits of {} cannot be read as {}",
          NameOf(source), NameOf(result));
  const int from = BitsOf(source);
  const int to = BitsOf(result);
  const ir::ValueType word = std::max(from, to) > 32 ? ir::ValueType::kLong : ir::ValueType::kInt;
  const auto bits = [&](const Index& at) {
    return Convert(source == Element::kF32 ? FloatBits(x.stored(at)) : x.stored(at), word);
  };
  const auto compute = [&](const Shape& shape, const Body& body) {
    return builder.Compute(shape, result, [&](const Index& at) {
      return result == Element::kF32 ? FloatFromBits(ToInt(body(at))) : body(at);
    });
  };

  if (from == to) return compute(x.Extents(), bits);
  if (from > to) {
    return compute(Joined(x.Extents(), {from / to}),
                   [&](const Index& at) { return ShiftRight(bits(Part(at, 0, x.Rank())), at.back() * to); });
  }
  const int parts = to / from;
  x.RequireShape(x.Rank() > 0 && x.Extents().back() == parts, fmt::format("one that ends in {}", parts));
  return compute(Part(x.Extents(), 0, x.Rank() - 1), [&](const Index& at) {
    const Expr mask = IntegerLiteral((int64_t{1} << from) - 1);
    Expr whole = Convert(Expr(0), word);
    for (int part = 0; part < parts; ++part)
      whole = BitOr(whole, ShiftLeft(BitAnd(bits(Joined(at, {part})), mask), part * from));
    return whole;
  });
}

}  // namespace clfuse::ops
