#include "ops/value.hpp"

#include <algorithm>

namespace clfuse::ops {

Expr Value::operator()(const Index& at) const {
  RequireType(!type.IsBool(), "a number");
  return type.Decode(stored(at), at);
}

Expr Value::Exactly(const Index& at) const {
  if (type.IsBool()) return Convert(stored(at), ir::ValueType::kBool);
  return type.IsPlainInteger() ? stored(at) : (*this)(at);
}

Expr Value::Transcode(const Index& from, const Type& target, const Index& to) const {
  if (type.Matches(target) && !type.QuantizedAxis()) return stored(from);
  return target.Encode(type.IsPlainInteger() ? stored(from) : (*this)(from), to);
}

Value Value::As(Type other) const {
  RequireType(other.element == type.element, NameOf(other.element));
  other.RequireFit(stored.shape);
  return {stored, std::move(other), name};
}

void Value::RequireType(bool allowed, std::string_view expected) const {
  Require(allowed, "{} has the type {}{}, not {}", name, type.IsQuantized() ? "quantized " : "",
          NameOf(type.element), expected);
}

void Value::RequireShape(bool allowed, std::string_view expected) const {
  if (!allowed) Fail<Unsupported>("{} has the shape {}, not {}", name, Describe(stored.shape), expected);
}

void Value::RequireRank(size_t rank) const {
  RequireShape(Rank() == rank, fmt::format("one of rank {}", rank));
}

void Value::RequireBroadcastTo(const Shape& shape) const {
  const auto stretches = [](int64_t own, int64_t wanted) { return own == 1 || own == wanted; };
  RequireShape(
      Rank() <= shape.size() && std::equal(Extents().rbegin(), Extents().rend(), shape.rbegin(), stretches),
      "one that broadcasts to " + Describe(shape));
}

void Value::RequireOnePerAxis(size_t count, std::string_view what) const {
  Require(count == Rank(), "there are {} {} for {}, which has the shape {}", count, what, name,
          Describe(Extents()));
}

}  // namespace clfuse::ops
