// Where a frame's samples lie. Nothing in clfuse::detail is for applications.
#pragma once

#include <algorithm>
#include <armnn/Exceptions.hpp>
#include <armnn/Tensor.hpp>
#include <array>
#include <clfuse/frame.hpp>
#include <sstream>
#include <vector>

namespace clfuse::detail {

template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw armnn::InvalidArgumentException(message.str());
}

inline void RequireSides(const char* what, unsigned width, unsigned height) {
  constexpr unsigned kLongest = 16384;
  if (std::min(width, height) == 0 || std::max(width, height) > kLongest)
    Refuse(what, " is ", width, "x", height, " pixels, and each side must be from 1 to ", kLongest);
}

// One of Y, U and V, or of R, G and B.
struct Component {
  size_t plane;
  // In a row, the byte of the first sample, and the bytes from one to the next.
  unsigned first;
  unsigned step;
  // The pixels that share a sample.
  unsigned across = 1;
  unsigned down = 1;
};

inline std::array<Component, 3> ComponentsOf(PixelFormat pixels) {
  switch (pixels) {
    case PixelFormat::kNv12:
      return {{{0, 0, 1}, {1, 0, 2, 2, 2}, {1, 1, 2, 2, 2}}};
    case PixelFormat::kNv21:
      return {{{0, 0, 1}, {1, 1, 2, 2, 2}, {1, 0, 2, 2, 2}}};
    case PixelFormat::kI420:
      return {{{0, 0, 1}, {1, 0, 1, 2, 2}, {2, 0, 1, 2, 2}}};
    case PixelFormat::kYuyv:
      return {{{0, 0, 2}, {0, 1, 4, 2, 1}, {0, 3, 4, 2, 1}}};
    case PixelFormat::kRgb:
      return {{{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}};
    case PixelFormat::kBgr:
      return {{{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}};
    case PixelFormat::kRgba:
      return {{{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}};
    case PixelFormat::kBgra:
      return {{{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}};
  }
  Refuse("there is no pixel format ", static_cast<int>(pixels));
}

template <typename Integer>
Integer DivideUp(Integer count, unsigned divisor) {
  return (count + divisor - 1) / divisor;
}

// A format with its defaults worked out. Throws if it contradicts itself.
struct FrameLayout {
  static constexpr size_t kMostBytes = size_t{1} << 29;

  struct Plane {
    unsigned offset;
    unsigned stride;
    unsigned rows;
  };

  explicit FrameLayout(const FrameFormat& described)
      : format(described), components(ComponentsOf(format.pixels)) {
    RequireSides("the frame", format.width, format.height);
    // The last component of each plane has its longest rows.
    for (size_t i = 0; i < components.size(); ++i) {
      if (i + 1 == components.size() || components[i + 1].plane != components[i].plane)
        AddPlane(components[i]);
    }
  }

  armnn::TensorInfo Info() const { return {{bytes}, armnn::DataType::QAsymmU8, 1, 0, true}; }
  bool IsYuv() const { return components[1].across > 1; }

  FrameFormat format;
  std::array<Component, 3> components;
  std::vector<Plane> planes;
  // To the end of the last row, with its padding.
  unsigned bytes = 0;

 private:
  void AddPlane(const Component& last) {
    const size_t row = size_t{DivideUp(format.width, last.across)} * last.step;
    auto [stride, offset] = format.planes[last.plane];
    if (stride == 0) {
      stride =
          planes.empty() ? row : std::max(row, DivideUp(size_t{planes[0].stride} * last.step, last.across));
    }
    if (stride < row) Refuse("plane ", last.plane, " has a stride of ", stride, " bytes, and rows of ", row);
    if (offset == 0 && !planes.empty())
      offset = planes.back().offset + planes.back().stride * planes.back().rows;
    const unsigned rows = DivideUp(format.height, last.down);
    if (offset > kMostBytes || stride > (kMostBytes - offset) / rows)
      Refuse("plane ", last.plane, " ends past the limit of ", kMostBytes, " bytes");
    planes.push_back({static_cast<unsigned>(offset), static_cast<unsigned>(stride), rows});
    bytes = std::max(bytes, static_cast<unsigned>(offset + stride * rows));
  }
};

}  // namespace clfuse::detail
