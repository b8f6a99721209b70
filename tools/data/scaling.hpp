#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "tools/data/tensor.hpp"

namespace clfuse::tools {

// How the samples of a picture become a model's input.
struct Scaling {
  bool IsChosen() const { return range || !mean.empty() || !deviation.empty() || bgr; }

  // The numbers that black and white become in one channel of the input, before it is quantized.
  std::pair<double, double> Ends(const Tensor& input, size_t channel, size_t channels) const;

  // Black and white, before the mean and the deviation apply. With either of those the default is 0 and 255.
  // Otherwise it is -1 and 1, or all of an 8-bit type's range.
  std::optional<std::pair<double, double>> range;
  // One for all channels, or one for each, in the model's order.
  std::vector<double> mean;
  std::vector<double> deviation;
  bool bgr = false;
};

// An input that holds pictures: NHWC or NCHW, with or without the batch.
struct PictureLayout {
  // A free axis must be given as 0.
  static std::optional<PictureLayout> Of(const Shape& shape);

  size_t height_axis = 0;
  size_t channel_axis = 0;
};

// Fills `input` from `fractions`, which run from 0 for black to 1 for white, lie in the input's layout, and
// have their colours as RGB.
void SetSamples(Tensor& input, const std::vector<double>& fractions, const Scaling& scaling);

}  // namespace clfuse::tools
