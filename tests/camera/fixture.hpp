#pragma once

#include <doctest/doctest.h>

#include <clfuse/camera.hpp>
#include <cmath>
#include <cstring>

#include "tests/camera/reference.hpp"
#include "tests/memory/fixture.hpp"

namespace clfuse::test {

// Of 255.
constexpr double kTolerance = 2;

inline std::vector<double> RealValues(const Data& data) {
  std::vector<double> values = data.Stored();
  if (!data.info.IsQuantized()) return values;
  for (double& value : values)
    value = (value - data.info.GetQuantizationOffset()) * data.info.GetQuantizationScale();
  return values;
}

inline Data Copied(const armnn::ConstTensor& tensor) {
  const auto* const bytes = static_cast<const std::byte*>(tensor.GetMemoryArea());
  return {tensor.GetInfo(), {bytes, bytes + tensor.GetNumBytes()}};
}

// The largest difference, in steps of 1 in 255, between a model's input and the `picture` that belongs in its
// centre, with bars around it.
inline double Distance(const Data& input, const Picture& picture, const FrameConversion& conversion = {}) {
  const armnn::TensorShape& shape = input.info.GetShape();
  const bool planar = shape[3] != 3;
  const unsigned height = shape[planar ? 2 : 1], width = shape[planar ? 3 : 2];
  const unsigned left = (width - picture.width) / 2, top = (height - picture.height) / 2;
  const std::vector<double> values = RealValues(input);
  double largest = 0;
  for (unsigned i = 0; i < values.size(); ++i) {
    const unsigned channel = planar ? i / (height * width) : i % 3,
                   pixel = planar ? i % (height * width) : i / 3;
    const unsigned x = pixel % width - left, y = pixel / width - top;
    const double wanted = x < picture.width && y < picture.height
                              ? picture.At(x, y)[conversion.bgr ? 2 - channel : channel]
                              : conversion.fill;
    const double difference =
        std::abs(values[i] * conversion.deviation[channel] + conversion.mean[channel] - wanted);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

}  // namespace clfuse::test
