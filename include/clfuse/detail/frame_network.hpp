#pragma once

#include <armnn/TypesUtils.hpp>
#include <clfuse/detail/frame_placement.hpp>
#include <clfuse/detail/layer_builder.hpp>
#include <cstdint>
#include <vector>

namespace clfuse::detail {

// The conversion as a network of ordinary layers, from the frame's bytes to the model's input. It samples
// first, so its work grows with the input and not with the frame. The result is flat, and padded to
// `result_bytes`.
class FrameNetwork : public LayerBuilder {
 public:
  FrameNetwork(const FrameLayout& frame, const Placement& placement, const FrameConversion& conversion,
               const armnn::TensorInfo& input, unsigned result_bytes)
      : frame_(frame), placement_(placement), bytes_(Input(frame.Info())) {
    const AxisMap &x = placement.x, &y = placement.y;
    // Up to Orient, a picture has the frame's rows, its columns, and channels.
    Value picture = frame.IsYuv() ? SampleYuv(conversion.bgr) : SampleRgb(conversion.bgr);
    picture = Pad(picture, {{y.before, y.after}, {x.before, x.after}}, conversion.fill);
    picture = Orient(Normalize(picture, conversion));
    const unsigned count = input.GetNumElements();
    const unsigned padding = result_bytes / armnn::GetDataTypeSize(input.GetDataType()) - count;
    Output(Encode(Pad(Reshape(picture, {count}), {{0, padding}}, 0), input));
  }

 private:
  // For each position along one axis of the picture, the samples on both sides and the second ones' weight.
  struct Taps {
    std::vector<int32_t> low;
    std::vector<int32_t> high;
    std::vector<float> weight;
  };

  // A sample lies at the centre of the pixels that `share` it. No pixel outside the crop counts.
  static Taps TapsOf(const AxisMap& axis, unsigned pixels, unsigned share, unsigned step,
                     const std::vector<unsigned>& firsts) {
    const double last = DivideUp(pixels, share) - 1;
    Taps taps;
    for (unsigned i = 0; i < axis.count; ++i) {
      const double centre =
          std::clamp(axis.ToFrame(i + 0.5), axis.begin + 0.5, axis.begin + axis.length - 0.5);
      const double position = std::clamp(centre / share - 0.5, 0.0, last);
      for (const unsigned first : firsts) {
        taps.low.push_back(static_cast<int32_t>(first + step * std::floor(position)));
        taps.high.push_back(static_cast<int32_t>(first + step * std::ceil(position)));
      }
      taps.weight.push_back(static_cast<float>(position - std::floor(position)));
    }
    return taps;
  }

  // Interpolates a channel for each of `firsts`, which lies like `component` but starts at that byte of a
  // row.
  Value Sample(const Component& component, const std::vector<unsigned>& firsts) {
    const auto [offset, stride, rows] = frame_.planes[component.plane];
    const Value plane = Reshape(Slice(bytes_, offset, rows * stride), {rows, stride});
    const Taps down = TapsOf(placement_.y, frame_.format.height, component.down, 1, {0});
    const Taps across = TapsOf(placement_.x, frame_.format.width, component.across, component.step, firsts);
    const unsigned height = placement_.y.count, width = placement_.x.count;
    const auto pick = [&](const std::vector<int32_t>& row, const std::vector<int32_t>& column) {
      const Value picked = Gather(Gather(plane, 0, row), 1, column);
      return ToFloat(Reshape(picked, {height, width, static_cast<unsigned>(firsts.size())}));
    };
    const auto along = [&](const std::vector<int32_t>& row) {
      return Blend(pick(row, across.low), pick(row, across.high),
                   Floats({1, width, 1}, across.weight.data()));
    };
    return Blend(along(down.low), along(down.high), Floats({height, 1, 1}, down.weight.data()));
  }

  Value SampleRgb(bool bgr) {
    const auto& [red, green, blue] = frame_.components;
    return Sample(green, {(bgr ? blue : red).first, green.first, (bgr ? red : blue).first});
  }

  // Green comes from red and blue, as in the standards. Each sample then has one chain of readers, which
  // fuses.
  Value SampleYuv(bool bgr) {
    const bool full = frame_.format.full_range;
    // Each primary's share of luma.
    const float of_red = frame_.format.bt709 ? 0.2126F : 0.299F;
    const float of_blue = frame_.format.bt709 ? 0.0722F : 0.114F;
    const auto decode = [&](const Component& component, float zero, float gain) {
      return Times(Binary(Operation::Sub, Sample(component, {component.first}), Scalar(zero)), gain);
    };
    const auto& [y, u, v] = frame_.components;
    const Value luma = decode(y, full ? 0 : 16, full ? 1 : 255.0F / 219);
    const float chroma_gain = full ? 2 : 2 * 255.0F / 224;
    const Value red = Binary(Operation::Add, luma, decode(v, 128, (1 - of_red) * chroma_gain));
    const Value blue = Binary(Operation::Add, luma, decode(u, 128, (1 - of_blue) * chroma_gain));
    const Value others = Binary(Operation::Add, Times(red, of_red), Times(blue, of_blue));
    const Value green = Times(Binary(Operation::Sub, luma, others), 1 / (1 - of_red - of_blue));
    return Clamp(Concatenate({bgr ? blue : red, green, bgr ? red : blue}, 2), 0, 255);
  }

  Value Normalize(Value picture, const FrameConversion& conversion) {
    std::array<float, 3> gain{};
    for (size_t i = 0; i < gain.size(); ++i) {
      gain[i] = 1 / conversion.deviation[i];
      if (!std::isnormal(gain[i]) || !std::isfinite(conversion.mean[i] + conversion.fill)) {
        Refuse("channel ", i, " cannot have the mean ", conversion.mean[i], ", the deviation ",
               conversion.deviation[i], " and the fill ", conversion.fill);
      }
    }
    const Value centred = Binary(Operation::Sub, picture, Floats({1, 1, 3}, conversion.mean.data()));
    return Binary(Operation::Mul, centred, Floats({1, 1, 3}, gain.data()));
  }

  Value Orient(Value picture) {
    const unsigned down = placement_.transposed ? 1 : 0, across = 1 - down;
    if (placement_.planar) return Transpose(picture, {2, down, across});
    return placement_.transposed ? Transpose(picture, {down, across, 2}) : picture;
  }

  Value Scalar(float value) { return Floats({1, 1, 1}, &value); }
  Value Times(Value x, float factor) { return Binary(Operation::Mul, x, Scalar(factor)); }
  Value Blend(Value low, Value high, Value weight) {
    return Binary(Operation::Add, low, Binary(Operation::Mul, Binary(Operation::Sub, high, low), weight));
  }

  const FrameLayout& frame_;
  const Placement& placement_;
  Value bytes_;
};

}  // namespace clfuse::detail
