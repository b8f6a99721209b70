#include "ops/convolution.hpp"

#include "ops/conversion.hpp"
#include "ops/movement.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {
namespace {

Shape Unflattened(int64_t position, const Shape& shape) {
  Shape at(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) at[axis] = position % shape[axis];
  return at;
}

// Calls `pair` with the positions of the three elements that each product of a convolution joins. The images
// are channels-first, and the weights [coarse channels, fine channels of a group, window...].
template <typename Pair>
void ForEachProduct(const Shape& fine, const Shape& weights, const Shape& coarse,
                    const ConvolutionOptions& options, const Pair& pair) {
  for (int64_t c = 0; c < ir::ElementCount(coarse); ++c) {
    for (int64_t w = 0; w < ir::ElementCount(weights); ++w) {
      const Shape at = Unflattened(c, coarse);
      const Shape tap = Unflattened(w, weights);
      bool joins = tap[0] == at[1];
      int64_t f = at[0] * fine[1] + at[1] / (coarse[1] / options.groups) * weights[1] + tap[1];
      for (size_t i = 2; i < fine.size(); ++i) {
        const WindowAxis& axis = options.window[i - 2];
        const int64_t source = at[i] * axis.stride + tap[i] * axis.dilation - axis.pad_before;
        joins = joins && source >= 0 && source < fine[i];
        f = f * fine[i] + source;
      }
      if (joins) pair(static_cast<size_t>(f), static_cast<size_t>(w), static_cast<size_t>(c));
    }
  }
}

struct ConvolutionCase {
  Shape fine;
  Shape weights;
  Shape coarse;
  Window window;
  int64_t groups = 1;
};

const std::vector<ConvolutionCase> kConvolutionCases = {
    {{2, 2, 7}, {3, 2, 3}, {2, 3, 4}, {{1, 2, 1, 1, 1}}},
    {{1, 2, 6, 4}, {3, 2, 4, 2}, {1, 3, 3, 2}, {{1, 2, 1, 1, 1}, {1, 2}}},
    {{1, 4, 5, 4}, {6, 2, 2, 3}, {1, 6, 3, 2}, {{1, 1, 2}, {1, 2, 1, 0, 1}}, 2},
    {{1, 3, 4, 4}, {6, 1, 3, 3}, {1, 6, 4, 4}, {{1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}}, 3},
    {{1, 1, 9}, {2, 1, 3}, {1, 2, 2}, {{1, 2, 3}}},
    {{1, 2, 2, 3, 4}, {2, 2, 2, 1, 1}, {1, 2, 1, 3, 2}, {{}, {}, {1, 3}}},
};

}  // namespace

TEST_CASE_FIXTURE(Fixture, "convolutions and their transposes follow the definition") {
  for (const Type& type : {Type(kF32), QuantizedType(kS8, 0.5F, 1)}) {
    for (const ConvolutionCase& c : kConvolutionCases) {
      INFO(Describe(c.fine), " by ", Describe(c.weights), " in ", NameOf(type.element));
      ConvolutionOptions options = {c.window, Padding::kExplicit, Layout::kChannelsFirst, kOihw, c.groups};
      const Value fine = Noise(c.fine, type);
      const Value weights = Noise(c.weights, type);
      const Value coarse = Noise(c.coarse, type);
      const auto real = [&](const Value& x) { return Stored(Dequantized(b, x)); };
      const std::array numbers = {real(fine), real(weights), real(coarse)};
      Numbers gathered(numbers[2].size());
      Numbers spread(numbers[0].size());
      ForEachProduct(c.fine, c.weights, c.coarse, options, [&](size_t f, size_t w, size_t k) {
        gathered[k] += numbers[0][f] * numbers[1][w];
        spread[f] += numbers[2][k] * numbers[1][w];
      });
      const Value convolved = Convolve(b, fine, weights, {}, options, kF32);
      Expect(convolved, c.coarse, gathered);
      options.weight_layout = kIohw;
      Expect(ConvolveTransposed(b, coarse, weights, {}, options, kF32), c.fine, spread);

      const Axes last = ImageAxes(Layout::kChannelsFirst, c.fine.size()).Order();
      const Axes hwio = Joined(AxisRange(2, c.fine.size()), {1, 0});
      options = {c.window, Padding::kExplicit, Layout::kChannelsLast, kHwio, c.groups};
      ExpectSame(Convolve(b, Transpose(b, fine, last), Transpose(b, weights, hwio), {}, options, kF32),
                 Transpose(b, convolved, last));
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "the padding and the bias of convolutions") {
  const Value x = Of({1, 3, 1}, {1, 2, 3});
  const Value weights = Of({1, 2, 1}, {10, 1});
  Expect(Convolve(b, x, weights, Of({100}), {{{}}, Padding::kSameUpper}, kF32), {1, 3, 1}, {112, 123, 130});
  Expect(Convolve(b, x, weights, {}, {{{}}, Padding::kSameLower}, kF32), {1, 3, 1}, {1, 12, 23});
  const Value three = Of({1, 3, 1}, {100, 10, 1});
  Expect(ConvolveTransposed(b, x, three, {}, {{{.stride = 2}}, Padding::kSameUpper}, kF32), {1, 6, 1},
         {100, 10, 201, 20, 302, 30});
  Expect(ConvolveTransposed(b, x, weights, Of({0.5}), {{{.pad_before = -1}}}, kF32, {6}), {1, 6, 1},
         {0.5, 10.5, 21.5, 32.5, 3.5, 0.5});
  Expect(Convolve(b, Ramp({0, 3, 1}), weights, {}, {{{}}}, kF32), {0, 2, 1}, Numbers());
  CHECK_THROWS_AS(Convolve(b, x, weights, {}, {.window = {{}}, .groups = 2}, kF32), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "a transposed convolution multiplies nothing by an inserted zero") {
  const auto spread = [&](const Numbers& x, const Numbers& weights) {
    return ConvolveTransposed(b, Of({1, std::ssize(x), 1}, x), Of({1, std::ssize(weights), 1}, weights), {},
                              {{{.stride = 2}}}, kF32);
  };
  Expect(spread({kInf, 1}, {1, 1, 1}), {1, 5, 1}, {kInf, kInf, kInf, 1, 1});
  Expect(spread({kNan, 1}, {1}), {1, 3, 1}, {kNan, 0, 1});
  Expect(spread({1, 2}, {kInf, 1, 1, 1}), {1, 6, 1}, {kInf, 1, kInf, 3, 2, 2});
}

}  // namespace clfuse::ops
