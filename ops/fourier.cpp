#include "ops/fourier.hpp"

#include <cmath>
#include <numbers>

#include "ops/conversion.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ops {
namespace {

// The product of two positions must fit an int.
constexpr int64_t kLongestDft = 1 << 15;
constexpr int64_t kShortestSplitDft = 256;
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

// The greatest divisor up to the root, or 1 where a second step would not pay.
int64_t RadixFor(int64_t length) {
  constexpr int64_t kLeastRadix = 8;
  for (auto radix = static_cast<int64_t>(std::sqrt(length)); radix >= kLeastRadix; --radix) {
    if (length % radix == 0 && length >= kShortestSplitDft) return radix;
  }
  return 1;
}

// Sums `term`, a function over `input`, into the frequencies of `output`. Both end in the numbers' parts.
struct Transform {
  // What part `from` of a number adds to part `to` when it is turned by `steps` of the roots.
  Expr Rotation(const Expr& steps, const Expr& from, const Expr& to) const {
    const Expr turn = FloorMod(steps, roots.Extents()[0]);
    const Expr sine = inverse ? roots({turn, 1}) : -roots({turn, 1});
    return Select(Equal(to, from), roots({turn, 0}), Select(Equal(from, 0), sine, -sine));
  }

  Body Directly(const Body& term, const Shape& input, const Shape& output) const {
    return graph.AddContraction(
        output, {input[along], input.back()},
        [&](const Index& at, const Index& tap) {
          return term(With(With(at, along, tap[0]), at.size() - 1, tap[1]));
        },
        [&](const Index& at, const Index& tap) { return Rotation(at[along] * tap[0], tap[1], at.back()); });
  }

  // One split of Cooley and Tukey. The first step transforms each of `stride` interleaved signals, whose
  // spectra repeat every `radix` frequencies, and the second sums those.
  Body InTwoSteps(const Body& term, const Shape& input, const Shape& output, int64_t radix) const {
    const int64_t stride = roots.Extents()[0] / radix;
    const size_t last = input.size();
    const size_t phase = along + 1;
    const Tensor spectra = graph.AddContraction(
        With(Inserted(With(input, along, stride), phase, radix), last, 2),
        {CeilDiv(input[along], stride), input.back()},
        [&](const Index& at, const Index& tap) {
          const Expr position = tap[0] * stride + at[along];
          return Select(position < input[along],
                        term(Without(With(With(at, along, position), last, tap[1]), {phase})), 0.0F);
        },
        [&](const Index& at, const Index& tap) {
          return Rotation(at[phase] * tap[0] * stride, tap[1], at[last]);
        });
    const Tensor sums = graph.AddContraction(
        Inserted(With(output, along, CeilDiv(output[along], radix)), phase, radix), {stride, 2},
        [&](const Index& at, const Index& tap) {
          return spectra(With(With(at, along, tap[0]), last, tap[1]));
        },
        [&](const Index& at, const Index& tap) {
          return Rotation((at[along] * radix + at[phase]) * tap[0], tap[1], at[last]);
        });
    return [sums, radix, axis = along](const Index& at) {
      return sums(Inserted(With(at, axis, FloorDiv(at[axis], radix)), axis + 1, FloorMod(at[axis], radix)));
    };
  }

  ir::Graph& graph;
  Value roots;
  bool inverse;
  size_t along;
};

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

  const int64_t terms = std::min(given, to_real ? side : length);
  const auto term = [&](const Index& at) {
    // The frequencies of the other side are the conjugates of all but the first and the middle one.
    return to_real ? Select(Equal(FloorMod(at[along] * 2, length), 0), 1.0F, 2.0F) * signal(at) : signal(at);
  };
  const Transform transform = {builder.Graph(), RootsOfUnity(builder, length), options.inverse, along};
  const Shape input = With(signal.Extents(), along, terms);
  const int64_t radix = RadixFor(length);
  const Body sums =
      radix == 1 ? transform.Directly(term, input, shape) : transform.InTwoSteps(term, input, shape, radix);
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
