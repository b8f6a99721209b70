#include "ops/detection.hpp"
#include "ops/pooling.hpp"
#include "ops/resize.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "pools") {
  using enum PoolOp;
  const auto expect = [&](PoolOp op, const PoolOptions& options, const Numbers& expected) {
    Expect(Pool(b, op, Of({1, 4, 1}, {-1, -4, -3, -2}), options, kF32), {1, std::ssize(expected), 1},
           expected);
  };
  expect(kMax, {{{2, 1, 1, 1, 1}}}, {-1, -1, -3, -2, -2});
  expect(kMax, {{{2, 1, 2, 1, 1}}}, {-4, -1, -2, -3});
  expect(kMax, {{{1, 1, 1, 1, 0}}}, {0, -1, -4, -3, -2});
  expect(kMax, {.window = {{3, 2}}, .ceil_mode = true}, {-1, -2});
  expect(kMax, {.window = {{1, 2}}, .ceil_mode = true}, {-1, -3});
  expect(kAverage, {{{2}}, Padding::kSameUpper}, {-2.5, -3.5, -2.5, -2});
  expect(kAverage, {.window = {{2}}, .padding = Padding::kSameLower, .count_padding = true},
         {-0.5, -2.5, -3.5, -2.5});
  expect(kAverage, {{{2, 1, 2, 1, 1}}}, {-4, -2, -3, -3});
  expect(kAverage, {.window = {{3, 2}}, .ceil_mode = true, .count_padding = true}, {-8.0 / 3, -2.5});
  expect(kRootMeanSquare, {{{4}}}, {2.7386128});
  expect(kNorm, {.window = {{4}}, .p = 3}, {4.6415888});
  Expect(Pool(b, kMax, Ramp({1, 2, 2, 1, 2}, kU8),
              {.window = {{2}, {1}, {2}}, .layout = Layout::kChannelsFirst}, kU8),
         {1, 2, 1, 1, 1}, {3, 7});
}

TEST_CASE_FIXTURE(Fixture, "Resize") {
  using enum Interpolation;
  using enum Sampling;
  const auto expect = [&](ResizeOptions options, const Numbers& expected) {
    if (options.axes.empty()) options.axes = {{0, std::ssize(expected)}};
    Expect(Resize(b, Of({0, 10, 20, 30}), options, kF32), expected);
  };
  expect({{}, kNearest, kAsymmetric}, {0, 10, 20});
  expect({{}, kNearest, kAsymmetric, Rounding::kUp}, {0, 20, 30});
  expect({{}, kNearest, kPixelCenter}, {10, 30});
  expect({{}, kNearest, kHalfPixel, Rounding::kHalfDown}, {0, 20});
  expect({{}, kNearest, kHalfPixel, Rounding::kHalfUp}, {10, 30});
  expect({{}, kLinear, kHalfPixel}, {0, 2.5, 7.5, 12.5, 17.5, 22.5, 27.5, 30});
  expect({{}, kLinear, kHalfPixel}, {15});
  expect({{}, kLinear, kHalfPixelOrZero}, {0});
  expect({{}, kLinear, kAlignCorners}, {0, 15, 30});
  expect({{{0, 2, 0.6F}}, kLinear, kHalfPixel}, {10.0 / 3, 20});
  expect({{{0, 2, 0.6F}}, kLinear, kHalfPixelSymmetric}, {20.0 / 3, 70.0 / 3});
  expect({.axes = {{0, 3, {}, 0.5F, 1.5F}}, .interpolation = kLinear, .sampling = kRegion, .outside = -1},
         {15, 30, -1});
  expect({{}, kCubic, kHalfPixel}, {4.0625, 25.9375});
  expect(
      {.interpolation = kCubic, .sampling = kHalfPixel, .cubic_coefficient = -0.5F, .exclude_outside = true},
      {70.0 / 17, 440.0 / 17});
  expect({.interpolation = kLinear, .sampling = kHalfPixel, .antialias = true}, {6.25, 23.75});
  Expect(Resize(b, Ramp({2, 2}), {{{0, 3}, {1, 3}}, kLinear, kAlignCorners}, kF32), {3, 3},
         {0, 0.5, 1, 1, 1.5, 2, 2, 2.5, 3});
}

TEST_CASE_FIXTURE(Fixture, "detection suppresses the lesser of overlapping boxes") {
  const Value anchors = Of({3, 4}, {1, 1, 2, 2, 1, 1.1, 2, 2, 5, 5, 2, 2});
  const Value scores = Of({1, 3, 3}, {0, 0.6, 0.1, 0, 0.2, 0.9, 0, 0.5, 0.1});
  DetectionOptions options = {.classes = 2,
                              .max_detections = 3,
                              .rows = 3,
                              .detections_per_class = 3,
                              .score_threshold = 0.3F,
                              .iou_threshold = 0.5F};
  const Detections across = Detect(b, Of({1, 3, 4}, {0}), scores, anchors, options);
  Expect(across.boxes, {1, 3, 4}, {0, 0.1, 2, 2.1, 4, 4, 6, 6, 0, 0, 0, 0});
  Expect(across.classes, {1, 3}, {1, 0, 0});
  Expect(across.count, {2});
  options.per_class = true;
  Expect(Detect(b, Of({1, 3, 4}, {0}), scores, anchors, options).scores, {1, 3}, {0.9, 0.6, 0.5});
}

}  // namespace clfuse::ops
