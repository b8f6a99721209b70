#include "tools/data/scaling.hpp"

#include <cmath>

#include "support/error.hpp"
#include "support/log.hpp"

namespace clfuse::tools {
namespace {

double ForChannel(const std::vector<double>& numbers, size_t channel, size_t channels, double fallback) {
  if (numbers.empty()) return fallback;
  if (numbers.size() == 1) return numbers.front();
  if (numbers.size() != channels)
    Fail("--mean and --std take one number, or one for each of its {} channels", channels);
  return numbers[channel];
}

}  // namespace

std::pair<double, double> Scaling::Ends(const Tensor& input, size_t channel, size_t channels) const {
  if (!range && mean.empty() && deviation.empty()) {
    if (input.type.width > 1) return {-1, 1};
    return {(input.type.Lowest() - input.zero_point) * input.Step(),
            (input.type.Highest() - input.zero_point) * input.Step()};
  }
  const auto [black, white] = range.value_or(std::pair(0, UINT8_MAX));
  const double centre = ForChannel(mean, channel, channels, 0);
  const double spread = ForChannel(deviation, channel, channels, 1);
  if (spread == 0) Fail("--std cannot be 0");
  if (!range && std::abs(spread) < 1)
    WarnOnce("--mean and --std apply to samples from 0 to 255. If yours are fractions, add --range 0 1");
  return {(black - centre) / spread, (white - centre) / spread};
}

std::optional<PictureLayout> PictureLayout::Of(const Shape& shape) {
  if (shape.size() != 3 && shape.size() != 4) return std::nullopt;
  const size_t first = shape.size() - 3;
  const auto holds_channels = [&](size_t axis) { return shape[axis] >= 1 && shape[axis] <= 4; };
  if (holds_channels(first + 2)) return PictureLayout{first, first + 2};
  if (holds_channels(first)) return PictureLayout{first + 1, first};
  return std::nullopt;
}

void SetSamples(Tensor& input, const std::vector<double>& fractions, const Scaling& scaling) {
  size_t channels = 1, stride = 1;
  if (const std::optional<PictureLayout> layout = PictureLayout::Of(input.shape)) {
    channels = input.shape[layout->channel_axis];
    for (size_t axis = layout->channel_axis + 1; axis < input.shape.size(); ++axis)
      stride *= input.shape[axis];
  }
  if (scaling.bgr && channels < 3) Fail("--bgr needs three channels");
  std::vector<std::pair<double, double>> ends;
  for (size_t channel = 0; channel < channels; ++channel)
    ends.push_back(scaling.Ends(input, channel, channels));

  const bool is_plain_integer = !input.type.IsFloat() && !input.type.is_quantized;
  std::vector<double> values(fractions.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / stride % channels;
    const size_t source = scaling.bgr && channel < 3 ? 2 - channel : channel;
    const auto [black, white] = ends[channel];
    values[i] = std::lerp(black, white, fractions[i + source * stride - channel * stride]);
    if (is_plain_integer) values[i] = std::round(values[i]);
  }
  SetRealValues(input, std::move(values));
}

}  // namespace clfuse::tools
