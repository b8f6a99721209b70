#include "ops/elementwise.hpp"

#include "ops/activation.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "activations") {
  using enum Activation::Function;
  const std::vector<std::pair<Activation, Numbers>> rows = {
      {{kIdentity}, {-2, 0.5, 4}},
      {{kRelu}, {0, 0.5, 4}},
      {{kClip, -1, 3}, {-1, 0.5, 3}},
      {{kLeakyRelu, 0.1F}, {-0.2, 0.5, 4}},
      {{kThresholdedRelu, 1}, {0, 0, 4}},
      {{kLinear, 2, 1}, {-3, 2, 9}},
      {{kSigmoid}, {0.1192029, 0.6224593, 0.9820138}},
      {{kHardSigmoid, 0.2F, 0.5F}, {0.1, 0.6, 1}},
      {{kTanh}, {-0.9640276, 0.4621172, 0.9993293}},
      {{kScaledTanh, 2, 0.5F}, {-1.5231883, 0.4898373, 1.9280552}},
      {{kSoftplus}, {0.1269280, 0.9740770, 4.0181499}},
      {{kSoftsign}, {-2.0 / 3, 1.0 / 3, 0.8}},
      {{kElu, 2}, {-1.7293294, 0.5, 4}},
      {{kSelu, 2, 3}, {-5.1879883, 1.5, 12}},
      {{kCelu, 2}, {-1.2642411, 0.5, 4}},
      {{kSwish, 1}, {-0.2384058, 0.3112297, 3.9280552}},
      {{kHardSwish}, {-1.0 / 3, 0.2916667, 4}},
      {{kMish}, {-0.2525015, 0.3752452, 3.9974128}},
      {{kGelu}, {-0.0455003, 0.3457312, 3.9998733}},
      {{kTanhGelu}, {-0.0454023, 0.3457140, 3.9999298}},
      {{kShrink, 1, 0.5F}, {-1.5, 0, 3.5}},
  };
  for (const auto& [activation, expected] : rows)
    Expect(Activate(b, activation, Of({-2, 0.5, 4}), kF32), expected);
  Expect(Activate(b, {kRelu}, Of({kNan}), kF32), {0});
  Expect(Activate(b, {.function = kRelu, .keeps_nan = true}, Of({kNan}), kF32), {kNan});
  Expect(Activate(b, {kRelu}, Of({-1, 16777217}, kS32), kS32), {0, 16777217});
  const Type bytes = QuantizedType(kU8, 0.1F, 100);
  Expect(Activate(b, {kClip, 0, 6}, Of({3, 130, 255}, bytes), bytes), {100, 130, 160});
}

TEST_CASE_FIXTURE(Fixture, "Clip") {
  Expect(Clip(b, Of({-2, 0.5, 4, kNan}), b.Scalar(0), b.Scalar(1), kF32), {0, 0.5, 1, kNan});
  Expect(Clip(b, Of({1, 16777219}, kS32), {}, Of({}, {16777217}, kS32), kS32), {1, 16777217});
  Expect(Clip(b, Of({-2, 4}), b.Scalar(2), b.Scalar(1), kF32), {1, 1});
}

TEST_CASE_FIXTURE(Fixture, "unary operators") {
  using enum UnaryOp;
  const std::vector<std::pair<UnaryOp, Numbers>> rows = {
      {kAbs, {1.5, 0, 2.5}},
      {kNeg, {1.5, 0, -2.5}},
      {kSign, {-1, 0, 1}},
      {kSquare, {2.25, 0, 6.25}},
      {kFloor, {-2, 0, 2}},
      {kCeil, {-1, 0, 3}},
      {kRoundToEven, {-2, 0, 2}},
      {kReciprocal, {-2.0 / 3, kInf, 0.4}},
      {kSqrt, {kNan, 0, 1.5811388}},
      {kRsqrt, {kNan, kInf, 0.6324555}},
      {kExp, {0.2231302, 1, 12.182494}},
      {kLog, {kNan, -kInf, 0.9162907}},
      {kSin, {-0.9974950, 0, 0.5984721}},
      {kCos, {0.0707372, 1, -0.8011436}},
      {kErf, {-0.9661051, 0, 0.9995930}},
  };
  for (const auto& [op, expected] : rows) Expect(Unary(b, op, Of({-1.5, 0, 2.5}), kF32), expected);
  const Value special = Of({kNan, kInf, -kInf, 1});
  Expect(Unary(b, kIsNan, special, kBool), {1, 0, 0, 0});
  Expect(Unary(b, kIsInfinite, special, kBool), {0, 1, 1, 0});
  Expect(Unary(b, kIsPositiveInfinity, special, kBool), {0, 1, 0, 0});
  Expect(Unary(b, kIsNegativeInfinity, special, kBool), {0, 0, 1, 0});
  Expect(Unary(b, kNot, Of({0, 1}, kBool), kBool), {1, 0});
  Expect(Unary(b, kBitNot, Of({0, 5}, kU8), kU8), {255, 250});
  Expect(Unary(b, kAbs, Of({-0x1p40 - 1}, kS64), kS64), {0x1p40 + 1});
  CHECK_THROWS_AS(Unary(b, kNot, special, kBool), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "binary operators on floats and integers") {
  using enum BinaryOp;
  const std::vector<std::pair<BinaryOp, Numbers>> rows = {
      {kAdd, {9, -5, 4, -6}},      {kSub, {5, -9, 10, 0}},       {kMul, {14, -14, -21, 9}},
      {kFloorDiv, {3, -4, -3, 1}}, {kMod, {1, -1, 1, 0}},        {kFloorMod, {1, 1, -2, 0}},
      {kMin, {2, -7, -3, -3}},     {kMax, {7, 2, 7, -3}},        {kSquaredDifference, {25, 81, 100, 0}},
      {kPrelu, {7, -14, 7, 9}},    {kMinOrNan, {2, -7, -3, -3}}, {kMaxOrNan, {7, 2, 7, -3}},
      {kEqual, {0, 0, 0, 1}},      {kNotEqual, {1, 1, 1, 0}},    {kLess, {0, 1, 0, 0}},
      {kLessEqual, {0, 1, 0, 1}},  {kGreater, {1, 0, 1, 0}},     {kGreaterEqual, {1, 0, 1, 1}},
  };
  for (const Element element : {kF32, kF16, kBF16, kS8, kS32, kS64}) {
    for (const auto& [op, expected] : rows) {
      Expect(Binary(b, op, Of({7, -7, 7, -3}, element), Of({2, 2, -3, -3}, element),
                    op >= kEqual ? kBool : element),
             expected);
    }
  }
  Expect(Binary(b, kDiv, Of({7, -7}), Of({2}), kF32), {3.5, -3.5});
  Expect(Binary(b, kDiv, Of({7, -7, 1}, kS32), Of({2, 2, 0}, kS32), kS32), {3, -3, 0});
  Expect(Binary(b, kPow, Of({5, -2, 4}), Of({2, 3, -0.5}), kF32), {25, -8, 0.5});
  Expect(Binary(b, kPow, Of({3, -1, 2}, kS64), Of({30, -3, -1}, kS64), kS64), {205891132094649, -1, 0});
  Expect(Binary(b, kMax, Of({kNan, 1}), Of({1, kNan}), kF32), {kNan, 1});
  Expect(Binary(b, kMaxOrNan, Of({kNan, 1}), Of({1, kNan}), kF32), {kNan, kNan});
  Expect(Binary(b, kAdd, Of({200}, kU8), Of({100}, kU8), kU8), {44});
  Expect(Binary(b, kSub, Of({1}, kU32), Of({2}, kU32), kU32), {4294967295});
}

TEST_CASE_FIXTURE(Fixture, "logic and bits") {
  using enum BinaryOp;
  const Value left = Of({0, 0, 1, 1}, kBool);
  const Value right = Of({0, 1, 0, 1}, kBool);
  Expect(Binary(b, kAnd, left, right, kBool), {0, 0, 0, 1});
  Expect(Binary(b, kOr, left, right, kBool), {0, 1, 1, 1});
  Expect(Binary(b, kXor, left, right, kBool), {0, 1, 1, 0});
  const Value bits = Of({12, 200}, kU8);
  Expect(Binary(b, kBitAnd, bits, Of({10}, kU8), kU8), {8, 8});
  Expect(Binary(b, kBitOr, bits, Of({10}, kU8), kU8), {14, 202});
  Expect(Binary(b, kBitXor, bits, Of({10}, kU8), kU8), {6, 194});
  Expect(Binary(b, kShiftLeft, bits, Of({33, 1}, kU8), kU8), {0, 144});
  Expect(Binary(b, kShiftRight, Of({-8, -8, 8}, kS32), Of({1, 32, 32}, kS32), kS32), {-4, -1, 0});
}

TEST_CASE_FIXTURE(Fixture, "inputs broadcast, from rank 0 to empty tensors") {
  Expect(Binary(b, BinaryOp::kAdd, Of({2, 1}, {10, 20}), Ramp({3}), kF32), {2, 3}, {10, 11, 12, 20, 21, 22});
  Expect(Binary(b, BinaryOp::kAdd, b.Scalar(1), b.Scalar(2), kF32), {}, {3});
  Expect(Binary(b, BinaryOp::kAdd, Ramp({0, 1}), Ramp({1, 3}), kF32), {0, 3}, Numbers());
  Expect(Where(b, Of({2, 1}, {1, 0}, kBool), Ramp({2}), b.Scalar(9), kF32), {2, 2}, {0, 1, 9, 9});
  CHECK_THROWS_AS(Binary(b, BinaryOp::kAdd, Ramp({2}), Ramp({3}), kF32), Unsupported);
}

}  // namespace clfuse::ops
