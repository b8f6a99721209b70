#include "ops/fourier.hpp"

#include <cmath>
#include <numbers>

#include "ops/conversion.hpp"

namespace clfuse::ops {
namespace {

// The product of two positions must fit an int.
constexpr int64_t kLongestDft = 1 << 15;
constexpr int64_t kLargestTable = 1 << 24;

double TurnAngle(int64_t part, int64_t whole) {
  return 2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole);
}

// [length, 2]: the cosine and the sine of each multiple of a turn over `length`.
Value RootsOfUnity(Builder& builder, int64_t length) {
  std::vector<float> roots;
  for (int64_t k = 0; k < length; ++k) {
    roots.push_back(static_cast<float>(std::cos(TurnAngle(k, length))));
    roots.push_back(static_cast<float>(std::sin(TurnAngle(k, length))));
  }
  return builder.Table({length, 2}, std::move(roots));
}

void RequireSignal(const Value& signal) {
  signal.RequireShape(signal.Rank() >= 2 && (signal.Extents().back() == 1 || signal.Extents().back() == 2),
                      "one that ends in 1 or 2");
}

}  // namespace

Value Dft(Builder& builder, const Value& signal, int64_t axis, const DftOptions& options,
          const Type& result) {
  RequireSignal(signal);
  const size_t along = ResolveAxis(axis, signal.Extents());
  const size_t last = signal.Rank() - 1;
  Require(along != last, "the axis of the transform is that of the real and imaginary parts");
  const int64_t given = signal.Extents()[along];
  const bool to_real = options.inverse && options.one_sided;
  const int64_t length = options.length.value_or(to_real ? 2 * (given - 1) : given);
  Require(length >= 1 && length <= kLongestDft, "the transform's length is {}, not from 1 to {}", length,
          kLongestDft);
  const int64_t side = length / 2 + 1;
  const Shape shape = With(With(signal.Extents(), along, options.one_sided && !to_real ? side : length), last,
                           to_real ? 1 : 2);

  const Value roots = RootsOfUnity(builder, length);
  const Tensor sums = builder.Graph().AddContraction(
      shape, {std::min(given, to_real ? side : length), signal.Extents().back()},
      [&](const Index& at, const Index& tap) { return signal(With(With(at, along, tap[0]), last, tap[1])); },
      [&](const Index& at, const Index& tap) {
        const Expr turn = FloorMod(at[along] * tap[0], length);
        const Expr sine = options.inverse ? roots({turn, 1}) : -roots({turn, 1});
        const Expr factor =
            Select(Equal(at[last], tap[1]), roots({turn, 0}), Select(Equal(tap[1], 0), sine, -sine));
        // The frequencies of the other side are the conjugates of all but the first and the middle one.
        return to_real ? Select(Equal(FloorMod(tap[0] * 2, length), 0), factor, 2.0F * factor) : factor;
      });
  return builder.Compute(shape, result, [&](const Index& at) {
    return options.inverse ? sums(at) / static_cast<float>(length) : sums(at);
  });
}

Value Frames(Builder& builder, const Value& signal, int64_t length, int64_t step,
             const std::optional<Value>& window) {
  signal.RequireRank(3);
  const Shape& size = signal.Extents();
  Require(length >= 1 && length <= size[1] && step >= 1, "frames of {} every {} do not fit {} samples",
          length, step, size[1]);
  if (window) window->RequireShape({length});
  return builder.Compute(
      {size[0], (size[1] - length) / step + 1, length, size[2]}, Element::kF32, [&](const Index& at) {
        const Expr sample = signal({at[0], at[1] * std::min(step, size[1]) + at[2], at[3]});
        return window ? sample * (*window)({at[2]}) : sample;
      });
}

Value CosineWindow(Builder& builder, int64_t size, const std::vector<double>& coefficients, bool periodic,
                   const Type& result) {
  Require(size >= 0 && size <= kLargestTable, "the window's size is {}, not from 0 to {}", size,
          kLargestTable);
  std::vector<float> window;
  for (int64_t n = 0; n < size; ++n) {
    double sum = 0;
    for (int64_t k = 0; k < std::ssize(coefficients); ++k)
      sum += coefficients[k] * std::cos(TurnAngle(k * n, periodic ? size : size - 1));
    window.push_back(static_cast<float>(sum));
  }
  return ConvertTo(builder, builder.Table({size}, std::move(window)), result);
}

Value MelWeights(Builder& builder, const MelBands& bands, const Type& result) {
  const Shape shape = {bands.dft_length / 2 + 1, bands.count};
  Require(bands.count > 0 && bands.dft_length > 0 && bands.sample_rate > 0 &&
              ir::ElementCount(shape) <= kLargestTable,
          "there are {} mel bands for a length of {} at {} Hz", bands.count, bands.dft_length,
          bands.sample_rate);
  const auto rate = static_cast<double>(bands.sample_rate);
  Require(
      bands.lowest_hertz >= 0 && bands.lowest_hertz <= bands.highest_hertz && bands.highest_hertz <= rate / 2,
      "the band from {} to {} Hz is not within half the sample rate", bands.lowest_hertz,
      bands.highest_hertz);
  const auto mel = [](double hertz) { return std::log10(1 + hertz / 700); };
  const double step =
      (mel(bands.highest_hertz) - mel(bands.lowest_hertz)) / static_cast<double>(bands.count + 2);
  std::vector<float> corners;
  for (int64_t i = 0; i < bands.count + 2; ++i) {
    const double hertz = 700 * (std::pow(10, mel(bands.lowest_hertz) + step * static_cast<double>(i)) - 1);
    corners.push_back(
        static_cast<float>(std::floor(static_cast<double>(bands.dft_length + 1) * hertz / rate)));
  }
  const Value corner = builder.Table({bands.count + 2}, std::move(corners));
  return builder.Compute(shape, result, [&](const Index& at) {
    const Expr frequency = ToFloat(at[0]);
    const Expr peak = corner({at[1] + 1});
    const Expr foot = Select(frequency < peak, corner({at[1]}), corner({at[1] + 2}));
    return Select(Equal(frequency, peak), 1.0F,
                  Select(Equal(foot, peak), 0.0F, Max((frequency - foot) / (peak - foot), 0.0F)));
  });
}

}  // namespace clfuse::ops
