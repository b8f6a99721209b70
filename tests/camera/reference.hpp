#pragma once

#include <clfuse/frame.hpp>
#include <cstdint>
#include <vector>

namespace clfuse::test {

struct Picture {
  unsigned width = 0;
  unsigned height = 0;
  std::vector<uint8_t> rgb;

  const uint8_t* At(unsigned x, unsigned y) const { return &rgb[(size_t{y} * width + x) * 3]; }

  Picture Cropped(const Box& box) const;
  Picture TurnedClockwise() const;
  // By FFmpeg.
  Picture Scaled(unsigned new_width, unsigned new_height) const;
};

// A smooth, colourful picture that FFmpeg has encoded, and what FFmpeg decodes from that.
struct TestFrame {
  // The planes' strides and offsets must be given in full. The padding is noise.
  explicit TestFrame(const FrameFormat& format, double phase = 0);

  std::vector<uint8_t> bytes;
  Picture decoded;
};

}  // namespace clfuse::test
