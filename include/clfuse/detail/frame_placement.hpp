#pragma once

#include <algorithm>
#include <armnn/Tensor.hpp>
#include <armnn/TypesUtils.hpp>
#include <clfuse/detail/frame_layout.hpp>
#include <cmath>

namespace clfuse::detail {

// How one axis of the frame maps to an axis of the input. Positions are of the pixels' edges.
struct AxisMap {
  // The crop.
  double begin = 0;
  double length = 0;
  // The input's pixels before the picture, in it and after it.
  unsigned before = 0;
  unsigned count = 0;
  unsigned after = 0;
  bool reversed = false;

  // `position` counts from the picture's first edge.
  double ToFrame(double position) const {
    return begin + (reversed ? count - position : position) * length / count;
  }
};

// Where the crop lies in the model's input. Throws if either is unusable.
struct Placement {
  Placement(const FrameFormat& format, const armnn::TensorInfo& info, const FrameConversion& conversion) {
    const armnn::DataType type = info.GetDataType();
    if (!info.IsQuantized() && type != armnn::DataType::Float32 && type != armnn::DataType::Float16)
      Refuse("a frame needs a float or quantized input, not ", armnn::GetDataTypeName(type));
    const armnn::TensorShape& input = info.GetShape();
    const unsigned rank = input.GetNumDimensions();
    const bool one_picture = rank == 3 || (rank == 4 && input[0] == 1);
    if (!one_picture || (input[rank - 1] != 3 && input[rank - 3] != 3))
      Refuse("a frame needs an input of the shape 1xHxWx3 or 1x3xHxW");
    planar = input[rank - 1] != 3;
    unsigned height = input[planar ? rank - 2 : rank - 3], width = input[planar ? rank - 1 : rank - 2];
    RequireSides("the input", width, height);

    Box crop = conversion.crop;
    if (crop.width == 0 && crop.height == 0) {
      crop.width = static_cast<float>(format.width);
      crop.height = static_cast<float>(format.height);
    }
    if (!(crop.x >= 0 && crop.y >= 0 && crop.width >= 1 && crop.height >= 1 &&
          crop.x + crop.width <= static_cast<float>(format.width) &&
          crop.y + crop.height <= static_cast<float>(format.height))) {
      Refuse("the crop of ", crop.width, "x", crop.height, " pixels at ", crop.x, ",", crop.y,
             " is empty or leaves the frame of ", format.width, "x", format.height);
    }

    const int turns = (conversion.quarter_turns % 4 + 4) % 4;
    transposed = turns % 2 == 1;
    if (transposed) std::swap(width, height);
    const double scale = std::min(width / double{crop.width}, height / double{crop.height});
    const auto fit = [&](float begin, float length, unsigned room, bool reversed) {
      const unsigned count =
          conversion.letterbox ? std::max(static_cast<unsigned>(std::lround(length * scale)), 1U) : room;
      return AxisMap{begin, length, (room - count) / 2, count, (room - count + 1) / 2, reversed};
    };
    x = fit(crop.x, crop.width, width, turns >= 2);
    y = fit(crop.y, crop.height, height, turns == 1 || turns == 2);
  }

  Box ToFrame(Box box) const {
    if (transposed) box = {box.y, box.x, box.height, box.width};
    const auto map = [](const AxisMap& axis, float& begin, float& length) {
      const double nearest = double{begin} + (axis.reversed ? length : 0);
      begin = static_cast<float>(axis.ToFrame(nearest - axis.before));
      length = static_cast<float>(length * axis.length / axis.count);
    };
    map(x, box.x, box.width);
    map(y, box.y, box.height);
    return box;
  }

  // The frame's axes. When `transposed`, x runs down the input and y across it.
  AxisMap x;
  AxisMap y;
  bool transposed;
  // NCHW.
  bool planar;
};

}  // namespace clfuse::detail
