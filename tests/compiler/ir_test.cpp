#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>

#include "compiler/ir/printer.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/verifier.hpp"
#include "support/error.hpp"

namespace clfuse::ir {
namespace {

const Shape kVariableExtents = {5, 12, 4};

int64_t RoundedDown(int64_t value, int64_t divisor) {
  return (value - (value % divisor + divisor) % divisor) / divisor;
}

// An expression beside its value at every point of the variables, which is worked out without the simplifier.
struct Tabulated {
  Expr expr;
  std::vector<int64_t> values;
};

Tabulated RandomIndex(std::mt19937& random, int depth) {
  const auto pick = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  if (depth == 0) {
    const auto axis = static_cast<size_t>(pick(0, 2));
    const int64_t stride =
        ElementCount({kVariableExtents.begin() + static_cast<int>(axis) + 1, kVariableExtents.end()});
    Tabulated variable{Variables(kVariableExtents)[axis], {}};
    for (int64_t point = 0; point < ElementCount(kVariableExtents); ++point) {
      variable.values.push_back(point / stride % kVariableExtents[axis]);
    }
    return variable;
  }
  Tabulated a = RandomIndex(random, depth - 1);
  const Tabulated b = RandomIndex(random, pick(0, depth - 1));
  const int64_t n = std::to_array({1, 2, 3, 4, 6, 8, 12, 24, 48}).at(static_cast<size_t>(pick(0, 8)));
  const int64_t shift = pick(-5, 5);
  const int kind = pick(0, 7);
  const std::array exprs{a.expr * n + b.expr,
                         a.expr - b.expr * n + shift,
                         FloorDiv(a.expr, n),
                         FloorMod(a.expr + shift, n),
                         FloorMod(FloorDiv(a.expr, n), 4) * n + FloorMod(a.expr, n),
                         FloorDiv(a.expr, n) * n + FloorMod(a.expr, n) + b.expr,
                         Clamp(a.expr, shift, b.expr),
                         Select(a.expr < b.expr + shift, a.expr, b.expr)};
  a.expr = exprs.at(static_cast<size_t>(kind));
  for (size_t point = 0; point < a.values.size(); ++point) {
    const int64_t x = a.values[point];
    const int64_t y = b.values[point];
    const std::array values{x * n + y,
                            x - y * n + shift,
                            RoundedDown(x, n),
                            x + shift - RoundedDown(x + shift, n) * n,
                            x - RoundedDown(x, 4 * n) * 4 * n,
                            x + y,
                            std::min(std::max(x, shift), y),
                            x < y + shift ? x : y};
    a.values[point] = values.at(static_cast<size_t>(kind));
  }
  return a;
}

TEST_CASE("simplified index arithmetic keeps its value and stays within its range") {
  std::mt19937 random(7);
  for (int trial = 0; trial < 600; ++trial) {
    const Tabulated index = RandomIndex(random, 1 + trial % 4);
    bool agrees = true;
    for (size_t point = 0; point < index.values.size(); ++point) {
      const int64_t value = index.values[point];
      agrees = agrees && IntegerValue(Substitute(index.expr, Unflatten(point, kVariableExtents))) == value &&
               index.expr->range.min <= value && value <= index.expr->range.max;
    }
    REQUIRE_MESSAGE(agrees, Print(index.expr));
  }
}

TEST_CASE("a reshape leaves no division in an address") {
  const Expr position = Variable(0, 210) * 4 + Variable(1, 4);
  for (const Shape& shape : {Shape{2, 3, 5, 28}, Shape{1, 40, 7, 3}, Shape{840, 1}}) {
    CHECK(Print(Flatten(Unflatten(position, shape), shape)) == "(4*i0 + i1)");
  }
}

TEST_CASE("checks that always hold are dropped") {
  const Expr i = Variable(0, 8);
  CHECK(IntegerValue(Within(i + 1, 9)) == 1);
  CHECK(Print(Within(i + 1, 8)) == "less((i0 + 1), 8)");
  CHECK(Same(Clamp(i, 0, 7), i));
}

TEST_CASE("a value that may wrap around is not simplified as an index") {
  const Expr data = Load(0, DataType::kS32, {});
  CHECK(Print(FloorDiv(data * 4, 4)) == "((4*t0[]) / 4)");
  CHECK(!IntegerValue(data < data + 1));
}

TEST_CASE("tensors past the limits are refused before they cost anything") {
  Graph graph;
  CHECK_THROWS_AS(graph.AddInput({3, -1}, DataType::kF32), Unsupported);
  CHECK_THROWS_AS(graph.AddInput({1 << 30, 1 << 30, 1 << 30}, DataType::kU8), Unsupported);
  CHECK(graph.Tensors().empty());
}

TEST_CASE("the verifier names the tensor that breaks a rule") {
  Graph graph;
  const Tensor x = graph.AddInput({2, 3}, DataType::kF32);
  SUBCASE("a concatenation with a gap") {
    graph.AddConcat({2, 7}, {{x.id, {0, 0}}, {x.id, {0, 3}}});
    CHECK_THROWS_WITH(
        Verify(graph),
        "invalid graph: this tensor is not covered by its parts: t1 f32[2,7] = concat t0@[0,0] t0@[0,3]");
  }
  SUBCASE("a scan that reads another batch") {
    graph.AddScan({x}, 4, [&](const std::vector<Tensor>& previous) {
      return std::vector{graph.AddMap({2, 4, 3}, DataType::kF32, [&](const Index& at) {
        return previous[0]({1 - at[0], at[1], at[2]});
      })};
    });
    CHECK_THROWS_AS(Verify(graph), Error);
  }
}

}  // namespace
}  // namespace clfuse::ir
