#include "compiler/ir/linear.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/error.hpp"

namespace clfuse::ir {
namespace {

int64_t WrapToInt(int64_t value) { return static_cast<int32_t>(value); }

int64_t FloorQuotient(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// Replaces one pair of neighbouring digits of a number by what they stand for.
bool JoinDigits(Linear& sum) {
  for (const auto& [weight, low] : sum.terms) {
    if (low->op != Op::kFloorMod) continue;
    const Expr number = low->operands[0];
    const int64_t base = low->number;
    for (const auto& [high_weight, high] : sum.terms) {
      if (high_weight != weight * base) continue;
      const Expr rest = FloorDiv(number, base);
      const bool is_last_digit = Same(high, rest);
      if (!is_last_digit && !(high->op == Op::kFloorMod && Same(high->operands[0], rest))) continue;
      Linear joined = sum;
      joined.Add(-weight, low);
      joined.Add(-high_weight, high);
      joined.Add(weight, is_last_digit ? number : FloorMod(number, base * high->number));
      sum = std::move(joined);
      return true;
    }
  }
  return false;
}

// value = factor * quotient + rest, where `rest` keeps the terms that `factor` does not divide.
struct Split {
  Linear quotient;
  Linear rest;

  Split(const Linear& value, int64_t factor) {
    for (const auto& [weight, atom] : value.terms) {
      if (weight % factor == 0) {
        quotient.terms.push_back({weight / factor, atom});
      } else {
        rest.terms.push_back({weight, atom});
      }
    }
    // The least value of `rest` lands in [0, factor), so that kernels divide nothing negative.
    rest.constant = value.constant;
    quotient.constant = FloorQuotient(rest.Bounds().min, factor);
    rest.constant -= quotient.constant * factor;
  }

  bool RestIsBelow(int64_t limit) const { return rest.Bounds().min >= 0 && rest.Bounds().max < limit; }
};

// A factor of `divisor` below which the small terms of `value` stay, or 1. They never carry into the
// quotient.
int64_t CarryFreeFactor(const Linear& value, int64_t divisor) {
  int64_t best = 1;
  for (const auto& term : value.terms) {
    int64_t factor = divisor;
    for (const auto& other : value.terms) {
      if (std::abs(other.weight) >= std::abs(term.weight)) factor = std::gcd(factor, other.weight);
    }
    if (factor > best && Split(value, factor).RestIsBelow(factor)) best = factor;
  }
  return best;
}

Expr Division(Op op, const Expr& a, int64_t divisor) {
  const Range range = op == Op::kFloorMod
                          ? Range{0, divisor - 1}
                          : Range{FloorQuotient(a->range.min, divisor), FloorQuotient(a->range.max, divisor)};
  return Expr(Node{.op = op, .operands = {a}, .number = divisor, .range = range});
}

void CheckDivision(const Expr& a, int64_t divisor) {
  Require(divisor > 0 && divisor <= INT32_MAX, "an index is divided by {}", divisor);
  if (a->type != ValueType::kInt) Fail("floor division needs an int");
}

}  // namespace

Range RangeOrWrapped(int64_t min, int64_t max) {
  return min < INT32_MIN || max > INT32_MAX ? Range{} : Range{min, max};
}

Linear Linear::Of(const Expr& expr) {
  Linear linear;
  linear.Add(1, expr);
  return linear;
}

void Linear::Add(int64_t weight, const Expr& expr) {
  if (expr->op == Op::kLiteral || expr->op == Op::kSum) {
    constant = WrapToInt(constant + weight * expr->number);
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      Add(WrapToInt(weight * expr->weights[i]), expr->operands[i]);
    }
    return;
  }
  auto term = std::ranges::find_if(terms, [&](const Term& other) { return Same(other.atom, expr); });
  if (term == terms.end()) term = terms.insert(term, {0, expr});
  term->weight = WrapToInt(term->weight + weight);
  if (term->weight == 0) terms.erase(term);
}

int64_t Linear::WeightOf(const Expr& atom) const {
  const auto term = std::ranges::find_if(terms, [&](const Term& other) { return Same(other.atom, atom); });
  return term == terms.end() ? 0 : term->weight;
}

Range Linear::Bounds() const {
  Range bounds{constant, constant};
  for (const auto& [weight, atom] : terms) {
    const auto [low, high] = std::minmax({weight * atom->range.min, weight * atom->range.max});
    bounds = RangeOrWrapped(bounds.min + low, bounds.max + high);
    if (!bounds.IsBounded()) return {};
  }
  return bounds;
}

Expr Linear::Build() const {
  Linear sum = *this;
  while (JoinDigits(sum)) {
  }
  if (sum.terms.empty()) return sum.constant;
  if (sum.terms.size() == 1 && sum.terms[0].weight == 1 && sum.constant == 0) return sum.terms[0].atom;

  // Kernels number their inner loops' variables last, so what is invariant in them is summed first.
  std::ranges::stable_sort(sum.terms, {},
                           [](const Term& term) { return std::pair(term.atom->variables, -term.weight); });
  Node node{.op = Op::kSum, .number = sum.constant, .range = sum.Bounds()};
  for (const auto& [weight, atom] : sum.terms) {
    node.weights.push_back(weight);
    node.operands.push_back(atom);
  }
  return Expr(std::move(node));
}

Expr FloorDiv(const Expr& a, int64_t divisor) {
  CheckDivision(a, divisor);
  if (divisor == 1) return a;
  if (a->op == Op::kLiteral) return FloorQuotient(a->number, divisor);
  if (!a->range.IsBounded()) return Division(Op::kFloorDiv, a, divisor);

  const Split split(Linear::Of(a), divisor);
  Expr whole = split.quotient.Build();
  if (split.RestIsBelow(divisor)) return whole;
  if (const int64_t factor = CarryFreeFactor(split.rest, divisor); factor > 1) {
    return whole + FloorDiv(Split(split.rest, factor).quotient.Build(), divisor / factor);
  }
  const Expr rest = split.rest.Build();
  if (rest->op == Op::kFloorDiv && rest->number * divisor <= INT32_MAX) {
    return whole + FloorDiv(rest->operands[0], rest->number * divisor);
  }
  if (rest->op == Op::kFloorMod && rest->number % divisor == 0) {
    return whole + FloorMod(FloorDiv(rest->operands[0], divisor), rest->number / divisor);
  }
  return whole + Division(Op::kFloorDiv, rest, divisor);
}

Expr FloorMod(const Expr& a, int64_t divisor) {
  CheckDivision(a, divisor);
  if (divisor == 1) return 0;
  if (a->op == Op::kLiteral) return a->number - FloorQuotient(a->number, divisor) * divisor;
  if (!a->range.IsBounded()) return Division(Op::kFloorMod, a, divisor);

  const Split split(Linear::Of(a), divisor);
  Expr rest = split.rest.Build();
  if (split.RestIsBelow(divisor)) return rest;
  if (const int64_t factor = CarryFreeFactor(split.rest, divisor); factor > 1) {
    const Split digits(split.rest, factor);
    return FloorMod(digits.quotient.Build(), divisor / factor) * factor + digits.rest.Build();
  }
  if (rest->op == Op::kFloorMod && rest->number % divisor == 0) return FloorMod(rest->operands[0], divisor);
  return Division(Op::kFloorMod, rest, divisor);
}

Expr Flatten(const Index& index, const Shape& shape) {
  Linear position;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    position.Add(stride, index.at(axis));
    stride *= shape[axis];
  }
  return position.Build();
}

Index Unflatten(const Expr& position, const Shape& shape) {
  Index index(shape.size());
  const int64_t count = ElementCount(shape);
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1 || count == 0) continue;
    const Expr rest = FloorDiv(position, stride);
    stride *= shape[axis];
    index[axis] = stride == count ? rest : FloorMod(rest, shape[axis]);
  }
  return index;
}

}  // namespace clfuse::ir
