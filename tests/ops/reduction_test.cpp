#include "ops/reduction.hpp"

#include "ops/normalization.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "reductions") {
  using enum ReduceOp;
  using enum ReducedAxes;
  const std::vector<std::tuple<ReduceOp, Numbers, double>> rows = {
      {kSum, {1, 3}, 0},
      {kMean, {0.5, 1.5}, kNan},
      {kProduct, {-12, 2}, 1},
      {kMin, {-3, 1}, kInf},
      {kMax, {4, 2}, -kInf},
      {kSumOfSquares, {25, 5}, 0},
      {kL1, {7, 3}, 0},
      {kL2, {5, 2.236068}, 0},
      {kLogSum, {0, 1.0986123}, -kInf},
      {kLogSumExp, {4.0009115, 2.3132617}, -kInf},
  };
  for (const auto& [op, expected, of_nothing] : rows) {
    Expect(Reduce(b, op, Of({2, 2}, {-3, 4, 1, 2}), {1}, kDrop, kF32), expected);
    Expect(Reduce(b, op, Ramp({1, 0}), {1}, kKeep, kF32), {1, 1}, {of_nothing});
  }
  Expect(Reduce(b, kSum, Ramp({2, 2, 2}), {0, 2}, kKeep, kF32), {1, 2, 1}, {10, 18});
  Expect(Reduce(b, kL1, b.Scalar(-2), {}, kDrop, kF32), {}, {2});
  Expect(Reduce(b, kLogSumExp, Of({1000, 1000}), {0}, kKeep, kF32), {1000.69315});
  Expect(Reduce(b, kMean, Of({2147483647, 2147483644}, kS32), {0}, kKeep, kS32), {2147483645});
  Expect(Reduce(b, kMax, Of({2, 2}, {0, 1, 0, 0}, kBool), {1}, kDrop, kBool), {1, 0});
  Expect(Reduce(b, kMax, Ramp({0}, kBool), {0}, kKeep, kBool), {0});
  Expect(Reduce(b, kMin, Ramp({0}, kS8), {0}, kKeep, kS8), {127});
}

TEST_CASE_FIXTURE(Fixture, "a sum of halves is a half where a half holds it") {
  Expect(Reduce(b, ReduceOp::kSum, Of({2, 2}, {2048, 1, 60000, 60000}, kF16), {1}, ReducedAxes::kDrop, kF16),
         {2048, 120000});
}

TEST_CASE_FIXTURE(Fixture, "a long sum of quantized elements is taken in integers") {
  const Type bytes = QuantizedType(kU8, 0.1F, 3);
  Expect(Reduce(b, ReduceOp::kMean, Of({1000}, {201}, bytes), {0}, ReducedAxes::kKeep, bytes), {201});
  const Value image = b.Input({1 << 24}, bytes);
  CHECK(Summands(image, 1000)({0})->type == ir::ValueType::kInt);
  CHECK(Summands(image, image.Count())({0})->type == ir::ValueType::kLong);
}

TEST_CASE_FIXTURE(Fixture, "ArgReduce") {
  const Value x = Of({3, 3}, {2, 1, 2, 1, kNan, 3, kNan, 5, kNan});
  const auto positions = [&](ArgReduceOptions options) {
    options.reduced = ReducedAxes::kDrop;
    return ArgReduce(b, x, -1, options, kS64);
  };
  Expect(positions({}), {0, 1, 0});
  Expect(positions({.last_wins = true}), {2, 1, 2});
  Expect(positions({.nan = ArgReduceOptions::Nan::kWinsIfFirst}), {0, 2, 0});
  Expect(ArgReduce(b, Of({5, 3, 4}, kU8), 0, {Extreme::kSmallest}, kS32), {1});
}

TEST_CASE_FIXTURE(Fixture, "TopK") {
  const Value x = Of({4, 2}, {3, 0, 1, -5, 3, 7, 4, 0}, kS32);
  const Ranking largest = TopK(b, x, 0, 3, Extreme::kLargest, kS64);
  Expect(largest.values, {3, 2}, {4, 7, 3, 0, 3, 0});
  Expect(largest.positions, {3, 2}, {3, 2, 0, 0, 2, 3});
  Expect(TopK(b, Of({2, -1, 0.5}), 0, 2, Extreme::kSmallest, kS32).positions, {1, 2});
  Expect(TopK(b, x, 1, 0, Extreme::kLargest, kS32).values, {4, 0}, Numbers());
  CHECK_THROWS_AS(TopK(b, x, 1, 3, Extreme::kLargest, kS32), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "CumSum") {
  const Value x = Of({1, 2, 3});
  Expect(CumSum(b, x, 0, {}, kF32), {1, 3, 6});
  Expect(CumSum(b, x, 0, {.exclusive = true}, kF32), {0, 1, 3});
  Expect(CumSum(b, x, 0, {.reverse = true}, kF32), {6, 5, 3});
  Expect(CumSum(b, x, 0, {.exclusive = true, .reverse = true}, kF32), {5, 3, 0});
  Expect(CumSum(b, Ramp({3, 2}, kS64), 0, {}, kS64), {3, 2}, {0, 1, 2, 4, 6, 9});
}

TEST_CASE_FIXTURE(Fixture, "Softmax") {
  Expect(Softmax(b, Of({1000, 1001}), {0}, {}, kF32), {0.2689414, 0.7310586});
  Expect(Softmax(b, Of({0, 2}), {0}, {.beta = 0.5F, .logarithm = true}, kF32), {-1.3132617, -0.3132617});
  Expect(Softmax(b, Of({2, 2}, {3}), {0, 1}, {}, QuantizedType(kU8, 1.0F / 256, 0)), {2, 2},
         {64, 64, 64, 64});
}

TEST_CASE_FIXTURE(Fixture, "normalizations") {
  const Normalized layer = Normalize(b, Of({2, 2}, {1, 5, 7, 7}), {1},
                                     {.epsilon = 12, .scale = Of({2, 4}), .bias = b.Scalar(1)}, kF32);
  Expect(layer.value, {2, 2}, {0, 3, 1, 1});
  Expect(layer.mean, {2, 1}, {3, 7});
  Expect(layer.variance, {2, 1}, {4, 0});
  Expect(layer.inverse_deviation, {2, 1}, {0.25, 0.2886751});
  Expect(Normalize(b, Of({1, 7}), {0}, {.root_mean_square = true}, kF32).value, {0.2, 1.4});
  const BatchStatistics statistics = {Of({1, 2}), Of({3, 15}), Of({2, 8}), Of({0, 1}), 1};
  Expect(BatchNormalize(b, Ramp({2, 2}), 0, statistics, kF32), {2, 2}, {-1, 0, 1, 3});
  Expect(L2Normalize(b, Of({2, 2}, {3, 4, 0, 0}), {1}, 1e-12F, kF32), {2, 2}, {0.6, 0.8, 0, 0});
  Expect(LocalResponseNormalize(b, Of({1, 2, 3}), {0}, {.after = 1, .bias = 1, .alpha = 2, .beta = 1}, kF32),
         {1.0 / 11, 2.0 / 27, 3.0 / 19});
}

}  // namespace clfuse::ops
