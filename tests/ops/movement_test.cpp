#include "ops/movement.hpp"

#include "ops/block.hpp"
#include "ops/indexing.hpp"
#include "ops/join.hpp"
#include "ops/slice.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "reshapes and transposes") {
  Expect(Reshape(b, Ramp({2, 3}), {-1, 2}), {3, 2}, {0, 1, 2, 3, 4, 5});
  Expect(Reshape(b, Ramp({0, 3}), {3, 0, 2}), {3, 0, 2}, Numbers());
  Expect(Squeeze(b, Of({1, 1}, {7}), {0, 1}), {}, {7});
  Expect(Unsqueeze(b, Ramp({2}), {-1, 0}), {1, 2, 1}, {0, 1});
  Expect(Transpose(b, Ramp({2, 3}, kU4), {1, 0}), {3, 2}, {0, 3, 1, 4, 2, 5});
  Expect(BroadcastTo(b, Ramp({2, 1}), {1, 2, 2}), {1, 2, 2}, {0, 0, 1, 1});
  Expect(Tile(b, Ramp({1, 2}), {2, 2}), {2, 4}, {0, 1, 0, 1, 0, 1, 0, 1});
  Expect(Reverse(b, Ramp({2, 2}), {0}), {2, 2}, {2, 3, 0, 1});
  Expect(ReverseListedAxes(b, Ramp({2, 2}), Of({-1}, kS32)), {2, 2}, {1, 0, 3, 2});
  Expect(ShuffleChannels(b, Ramp({6}), 0, 2), {0, 3, 1, 4, 2, 5});
  CHECK_THROWS_AS(Reshape(b, Ramp({6}), {-1, 4}), Unsupported);
  CHECK_THROWS_AS(Reshape(b, Ramp({6}), {-1, -1}), Unsupported);
  CHECK_THROWS_AS(Transpose(b, Ramp({2, 3}), {1, 1}), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "Pad") {
  const Value x = Of({1, 2, 3});
  Expect(Pad(b, x, {{2, -1}}, PadMode::kConstant, b.Scalar(9)), {9, 9, 1, 2});
  Expect(Pad(b, x, {{2, 1}}, PadMode::kReflect), {3, 2, 1, 2, 3, 2});
  Expect(Pad(b, x, {{2, 1}}, PadMode::kSymmetric), {2, 1, 1, 2, 3, 3});
  Expect(Pad(b, x, {{2, 1}}, PadMode::kEdge), {1, 1, 1, 2, 3, 3});
  Expect(Pad(b, x, {{2, 1}}, PadMode::kWrap), {2, 3, 1, 2, 3, 1});
  Expect(Pad(b, x, {{4, 3}}, PadMode::kReflect), {1, 2, 3, 2, 1, 2, 3, 2, 1, 2});
  Expect(Pad(b, x, {{4, 0}}, PadMode::kSymmetric), {3, 3, 2, 1, 1, 2, 3});
  Expect(Pad(b, Of({5}, QuantizedType(kU8, 1, 128)), {{1, 0}}), {128, 5});
  Expect(Pad(b, Ramp({0}, kS32), {{1, 0}}, PadMode::kConstant, Of({16777217}, kS32)), {16777217});
}

TEST_CASE_FIXTURE(Fixture, "slices") {
  const Value x = Ramp({5});
  Expect(Crop(b, Ramp({2, 3}), {1, 1}, {1, 2}), {1, 2}, {4, 5});
  Expect(Split(b, x, 0, {2, 0, 3})[2], {2, 3, 4});
  Expect(Slice(b, x, {{1, INT64_MAX, 2}}), {1, 3});
  Expect(Slice(b, x, {{-2, INT64_MIN, -1}}), {3, 2, 1, 0});
  Expect(Slice(b, x, {{.step = INT64_MIN}}), {4});
  Expect(Slice(b, x, {{7, 9}}), {});
  Expect(Slice(b, x, {{7, 9}}, SliceClamping::kInside), {4});
  Expect(Slice(b, x, {{-7, -9, -1}}), {});
  Expect(Slice(b, x, {{-7, -9, -1}}, SliceClamping::kBackwardInside), {0});
  // [-1, None, ..., ::-1]
  const Subscript subscript = {{-1, 0, 0, 0}, {0, 0, 0, 0}, {1, 1, 1, -1}, 8, 8, 4, 2, 1};
  Expect(StridedSlice(b, Ramp({2, 2, 2}), subscript), {1, 2, 2}, {5, 4, 7, 6});
  CHECK_THROWS_AS(StridedSlice(b, x, {.begins = {5}, .ends = {6}, .steps = {1}, .shrunk_axes = 1}),
                  Unsupported);
  CHECK_THROWS_AS(Split(b, x, 0, {2, 2}), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "joins") {
  Expect(Concatenate(b, {Ramp({2, 1}), Ramp({2, 0}), Ramp({2, 2})}, -1, kF32), {2, 3}, {0, 0, 1, 1, 2, 3});
  Expect(Concatenate(b, {Of({4}, QuantizedType(kU8, 1, 0))}, 0, QuantizedType(kS8, 2, 1)), {3});
  Expect(Concatenate(b, {Of({-3}, kS4), Of({7}, kS4)}, 0, kS4), {-3, 7});
  Expect(Stack(b, {Of({1, 2}), Of({3, 4})}, -1, kF32), {2, 2}, {1, 3, 2, 4});
  Expect(Stack(b, {b.Scalar(1), b.Scalar(2)}, 0, kF32), {1, 2});
  Expect(Assemble(b, {Of({1, 2}), Of({3})}, {{1}, {0}}, kF32), {3, 1, 2});
  CHECK_THROWS_AS(Concatenate(b, {Ramp({2, 1}), Ramp({3, 1})}, 1, kF32), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "blocks") {
  const Value wide = DepthToSpace(b, Ramp({1, 8, 1, 1}), 2, Layout::kChannelsFirst);
  Expect(wide, {1, 2, 2, 2}, {0, 2, 4, 6, 1, 3, 5, 7});
  ExpectSame(SpaceToDepth(b, wide, 2, Layout::kChannelsFirst), Ramp({1, 8, 1, 1}));
  const Value shuffled =
      DepthToSpace(b, Ramp({1, 1, 1, 8}), 2, Layout::kChannelsLast, BlockOrder::kChannelMajor);
  Expect(shuffled, {1, 2, 2, 2}, {0, 4, 1, 5, 2, 6, 3, 7});
  ExpectSame(SpaceToDepth(b, shuffled, 2, Layout::kChannelsLast, BlockOrder::kChannelMajor),
             Ramp({1, 1, 1, 8}));
  const Value batches = SpaceToBatch(b, Of({1, 3, 1}, {1, 2, 3}), {2}, {{1, 0}}, Layout::kChannelsLast);
  Expect(batches, {2, 2, 1}, {0, 2, 1, 3});
  Expect(BatchToSpace(b, batches, {2}, {{1, 0}}, Layout::kChannelsLast), {1, 3, 1}, {1, 2, 3});
}

TEST_CASE_FIXTURE(Fixture, "gathers") {
  const Value x = Ramp({2, 3});
  Expect(Gather(b, x, Of({-1, 0x1p40}, kS64), 1), {2, 2}, {2, 2, 5, 5});
  Expect(Gather(b, x, Of({2, 1}, {2, 0}, kS32), 1, 1), {2, 1}, {2, 3});
  Expect(Gather(b, x, Ramp({0}, kS32), 0), {0, 3}, Numbers());
  Expect(GatherNd(b, x, Of({2, 2}, {1, 0, 0, -1}, kS32)), {3, 2});
  Expect(GatherNd(b, x, Of({2, 1}, {1, 2}, kS32), 1), {1, 5});
  Expect(GatherElements(b, x, Of({1, 3}, {1, 0, -1}, kS32), 0), {1, 3}, {3, 1, 5});
  CHECK_THROWS_AS(Gather(b, x, Of({1}), 0), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "scatters") {
  const Value x = Of({1, 2, 3});
  const Value twice = Of({4, 1}, {0, -1, 0, 3}, kS64);
  const Value updates = Of({10, 20, 30, 40});
  Expect(ScatterNd(b, x, twice, updates), {30, 2, 20});
  Expect(ScatterNd(b, x, twice, updates, {ir::Reducer::kSum}), {41, 2, 23});
  Expect(ScatterNd(b, Of({3}, {9}, kU8), twice, Of({4}, {20}, kU8), {ir::Reducer::kProduct}), {16, 9, 180});
  Expect(ScatterNd(b, Ramp({2, 2}), Of({1, 1}, {1}, kS32), Of({1, 2}, {8, 9}), {.unique_indices = true}),
         {2, 2}, {0, 1, 8, 9});
  Expect(ScatterElements(b, Ramp({2, 2}), Of({2, 2}, {1, 0, 1, 1}, kS32), Of({2, 2}, {5, 6, 7, 1}), 0,
                         {ir::Reducer::kMax}),
         {2, 2}, {0, 6, 7, 3});
}

TEST_CASE_FIXTURE(Fixture, "slices whose origin is a tensor") {
  Expect(DynamicSlice(b, Ramp({3, 3}), Of({1, 7}, kS32), {1, 2}), {1, 2}, {4, 5});
  Expect(DynamicUpdateSlice(b, Ramp({2, 3}), Of({1, 2}, {8, 9}), Of({-4, 1}, kS64)), {2, 3},
         {0, 8, 9, 3, 4, 5});
  CHECK_THROWS_AS(DynamicSlice(b, Ramp({3}), Of(Numbers{0}, kS32), {4}), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "Dilate, SetDiagonal and ReduceSegments") {
  Expect(Dilate(b, Ramp({2, 2}), {1, 3}, b.Scalar(9)), {2, 4}, {0, 9, 9, 1, 2, 9, 9, 3});
  Expect(SetDiagonal(b, Ramp({2, 3}), Of({8, 9})), {2, 3}, {8, 1, 2, 3, 9, 5});
  const Value ids = Of({2, -1, 2, 0}, kS32);
  Expect(ReduceSegments(b, ir::Reducer::kSum, Of({1, 2, 3, 4}), ids, 3), {4, 0, 4});
  Expect(ReduceSegments(b, ir::Reducer::kMax, Of({1, 2, 3, 4}, kS32), ids, 3), {4, INT32_MIN, 3});
}

}  // namespace clfuse::ops
