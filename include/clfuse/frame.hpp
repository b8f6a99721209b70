// What a camera's frame is, and what a model wants of it. <clfuse/camera.hpp> does the work.
#pragma once

#include <array>
#include <cstddef>

namespace clfuse {

// Eight bits a sample. The packed formats name their bytes in the order of memory. Alpha is ignored.
enum class PixelFormat { kNv12, kNv21, kI420, kYuyv, kRgb, kBgr, kRgba, kBgra };

struct FrameFormat {
  // In bytes. With an offset of zero, a plane follows the one before. With a stride of zero, the first
  // plane's rows have no padding, and another's are as Video4Linux derives them from the first's.
  struct Plane {
    size_t stride = 0;
    size_t offset = 0;
  };

  PixelFormat pixels = PixelFormat::kNv12;
  unsigned width = 0;
  unsigned height = 0;
  std::array<Plane, 3> planes{};
  // Of the YUV formats. By default BT.601, with luma from 16 to 235.
  bool bt709 = false;
  bool full_range = false;
};

// The top left corner and the size, in pixels.
struct Box {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;
};

// The steps from a frame to a model's input, in their order.
struct FrameConversion {
  // One without a size is the whole frame.
  Box crop{};
  // Clockwise.
  int quarter_turns = 0;
  // Keeps the proportions, and centres the picture between bars of the grey `fill`. Otherwise it is
  // stretched.
  bool letterbox = false;
  float fill = 0;
  // The order of the model's channels, which is also that of the next two.
  bool bgr = false;
  // The input is (sample - mean) / deviation, for samples from 0 to 255. A quantized one then encodes that.
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> deviation{1, 1, 1};
};

}  // namespace clfuse
