#include "ops/conversion.hpp"

#include "compiler/ir/interpreter.hpp"
#include "ops/elementwise.hpp"
#include "ops/indexing.hpp"
#include "ops/join.hpp"
#include "ops/movement.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "quantizing rounds as it is told, and saturates") {
  const Value x = Of({-5, -3, -1, 1, 3, 1.5, 1000});
  const auto quantized = [&](Rounding rounding) {
    return ConvertTo(b, x, QuantizedType(kS8, 2, 10, rounding));
  };
  Expect(quantized(Rounding::kHalfAwayFromZero), {7, 8, 9, 11, 12, 11, 127});
  Expect(quantized(Rounding::kHalfToEven), {8, 8, 10, 10, 12, 11, 127});
  Expect(quantized(Rounding::kHalfUp), {8, 9, 10, 11, 12, 11, 127});
  Expect(quantized(Rounding::kHalfDown), {7, 8, 9, 10, 11, 11, 127});
  Expect(quantized(Rounding::kDown), {7, 8, 9, 10, 11, 10, 127});
  Expect(quantized(Rounding::kUp), {8, 9, 10, 11, 12, 11, 127});
  Expect(quantized(Rounding::kTowardZero), {8, 9, 10, 10, 11, 10, 127});
  Expect(ConvertTo(b, x, QuantizedType(kU4, 1, 2)), {0, 0, 1, 3, 5, 4, 15});
  Expect(ConvertTo(b, x, QuantizedType(kU16, 0.01F, 40000)),
         {39500, 39700, 39900, 40100, 40300, 40150, 65535});
  CHECK_THROWS_AS(ConvertTo(b, x, QuantizedType(kS8, 0, 0)), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "quantization along an axis and by block") {
  const Type rows =
      QuantizedType(b, kS8, {2, 2}, {.scale = Of({1, 10}), .zero_point = Of({1, -1}, kS8), .axis = 0});
  const Value by_row = Of({2, 2}, {1, 2, 3, 4}, rows);
  Expect(Dequantized(b, by_row), {2, 2}, {0, 1, 40, 50});
  Expect(Dequantized(b, Transpose(b, by_row, {1, 0})), {2, 2}, {0, 40, 1, 50});
  Expect(Reshape(b, by_row, {4}), {0, 1, 40, 50});
  Expect(ConvertTo(b, Of({2, 2}, {0, 1, 40, 50}), rows), {2, 2}, {1, 2, 3, 4});

  const Type blocks = QuantizedType(
      b, kU4, {2, 3},
      {.scale = Of({2, 2}, {1, -2, 3, 4}), .zero_point = Of({2, 2}, {8, 0, 1, 2}, kU4), .block = 2});
  const Value by_block = Of({2, 3}, {15, 0, 3, 1, 2, 3}, blocks);
  Expect(Dequantized(b, by_block), {2, 3}, {7, -8, -6, 0, 3, 4});
  Expect(Dequantized(b, Transpose(b, by_block, {1, 0})), {3, 2}, {7, 0, -8, 3, -6, 4});
  Expect(Gather(b, by_block, Of({}, {1}, kS64), 0), {0, 3, 4});
  CHECK_THROWS_AS(QuantizedType(b, kS8, {2, 3}, {.scale = Of({1, 2})}), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "a scale and a zero point may arrive at run time") {
  const Type type = QuantizedType(b, kU8, {2}, {.scale = b.Input({}, kF32), .zero_point = b.Input({}, kU8)});
  const Value quantized = ConvertTo(b, Of({1, -2}), type);
  CHECK(!b.IsKnown(quantized));
  const float scale = 0.5F;
  const uint8_t zero_point = 100;
  ir::Interpreter interpreter(graph);
  interpreter.SetInput(0, std::as_bytes(std::span(&scale, 1)));
  interpreter.SetInput(1, std::as_bytes(std::span(&zero_point, 1)));
  CHECK(std::ranges::equal(interpreter.Evaluate(quantized.stored.id),
                           std::array{std::byte{102}, std::byte{96}}));
  CHECK(
      QuantizedType(b, kU8, {2}, {.scale = Of({0.5}), .zero_point = Of({100}, kU8)}).HasFixedQuantization());
}

TEST_CASE_FIXTURE(Fixture, "Cast wraps around or saturates") {
  const Value x = Of({-1.5, 2.5, 300});
  Expect(Cast(b, x, kS32), {-1, 2, 300});
  Expect(Cast(b, x, kU8), {255, 2, 44});
  Expect(Cast(b, x, kU8, {Rounding::kHalfAwayFromZero, true}), {0, 3, 255});
  Expect(Cast(b, Of({-1, 200, 0x1p33 + 5}, kS64), kS8), {-1, -56, 5});
  Expect(Cast(b, Of({-1, 9}, kS32), kU32), {4294967295, 9});
  Expect(Cast(b, Of({-1, 9}, kS32), kS4), {-1, -7});
  Expect(Cast(b, Of({0, -0.1, kNan}), kBool), {0, 1, 1});
  Expect(Cast(b, Of({0, 1}, kBool), kF16), {0, 1});
  Expect(Cast(b, Of({2049, 1e6}), kF16), {2048, kInf});
  Expect(Cast(b, Of({257, 259}), kBF16), {256, 260});
  Expect(Cast(b, Of({3, 4}, QuantizedType(kU8, 0.5F, 1)), kF32), {3, 4});
}

TEST_CASE_FIXTURE(Fixture, "tensors from nothing") {
  Expect(Fill(b, {2}, 1.5F, QuantizedType(kU8, 0.5F, 1)), {4, 4});
  Expect(Fill(b, {}, 7, kS64), {}, {7});
  Expect(Fill(b, {0, 3}, 7, kF32), {0, 3}, Numbers());
  Expect(Sequence(b, Of({}, {10}, kS32), Of({}, {-3}, kS32), 3, kS32), {10, 7, 4});
  Expect(Integers(b, {3, -1}, kS32), {3, -1});
  CHECK_THROWS_AS(Integers(b, {int64_t{1} << 40}, kS32), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "shape arithmetic is known on the host") {
  const Value x = b.Input({2, 3, 4}, kF32);
  const Value shape = Integers(b, x.Extents(), kS64);
  const Value rows = Binary(b, BinaryOp::kMul, Gather(b, shape, Of({0}, kS64), 0), Of({3}, kS64), kS64);
  CHECK(b.Known(Concatenate(b, {rows, Of({-1}, kS64)}, 0, kS64)) == std::vector<int64_t>{6, -1});
  CHECK(b.Known<float>(Of({3}, QuantizedType(kU8, 0.5F, 2))) == std::vector{0.5F});
  CHECK(!b.Known(Binary(b, BinaryOp::kAdd, x, Of({1}), kF32)));
  CHECK(!b.Known(b.Constant({1}, kS32, nullptr)));
}

TEST_CASE_FIXTURE(Fixture, "FakeQuantize and Bucketize") {
  Expect(FakeQuantize(b, Of({-9, -0.2, 0.3, 9}), -0.6F, 0.9F, 3), {-0.5, 0, 0.5, 1});
  Expect(Bucketize(b, Of({-1, 0, 0.5, 7}), {0, 1, 2}), {0, 1, 1, 3});
}

}  // namespace clfuse::ops
