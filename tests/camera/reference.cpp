#include "tests/camera/reference.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

namespace clfuse::test {
namespace {

// FFmpeg's vector code reads and writes past the end of a row.
constexpr size_t kSlack = 64;

struct View {
  AVPixelFormat format;
  int width;
  int height;
  std::array<uint8_t*, 4> planes{};
  std::array<int, 4> strides{};
};

View ViewOf(const Picture& picture) {
  const auto width = static_cast<int>(picture.width);
  return {AV_PIX_FMT_RGB24,
          width,
          static_cast<int>(picture.height),
          {const_cast<uint8_t*>(picture.rgb.data())},
          {3 * width}};
}

Picture Blank(unsigned width, unsigned height) {
  return {width, height, std::vector<uint8_t>(size_t{width} * height * 3 + kSlack)};
}

void Convert(const View& from, const View& to, const FrameFormat& yuv = {}) {
  SwsContext* const context = sws_getContext(
      from.width, from.height, from.format, to.width, to.height, to.format,
      SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, nullptr, nullptr, nullptr);
  REQUIRE(context != nullptr);
  const int* const matrix = sws_getCoefficients(yuv.bt709 ? SWS_CS_ITU709 : SWS_CS_ITU601);
  const int range = yuv.full_range ? 1 : 0;
  sws_setColorspaceDetails(context, matrix, range, matrix, range, 0, 1 << 16, 1 << 16);
  CHECK(sws_scale(context, from.planes.data(), from.strides.data(), 0, from.height, to.planes.data(),
                  to.strides.data()) == to.height);
  sws_freeContext(context);
}

Picture Smooth(unsigned width, unsigned height, double phase) {
  Picture picture = Blank(width, height);
  auto sample = picture.rgb.begin();
  const double side = std::max(width, height);
  for (unsigned y = 0; y < height; ++y) {
    for (unsigned x = 0; x < width; ++x) {
      for (const double angle : {2.0 * x + y, 2.5 * y - x + side, -1.5 * (x + y) + 3 * side})
        *sample++ = static_cast<uint8_t>(128 + 120 * std::sin(angle / side + phase));
    }
  }
  return picture;
}

}  // namespace

Picture Picture::Cropped(const Box& box) const {
  Picture cropped = Blank(static_cast<unsigned>(box.width), static_cast<unsigned>(box.height));
  for (unsigned y = 0; y < cropped.height; ++y) {
    std::copy_n(At(static_cast<unsigned>(box.x), static_cast<unsigned>(box.y) + y), 3 * cropped.width,
                &cropped.rgb[size_t{y} * cropped.width * 3]);
  }
  return cropped;
}

Picture Picture::TurnedClockwise() const {
  Picture turned = Blank(height, width);
  auto sample = turned.rgb.begin();
  for (unsigned x = 0; x < width; ++x) {
    for (unsigned y = height; y-- > 0;) sample = std::copy_n(At(x, y), 3, sample);
  }
  return turned;
}

Picture Picture::Scaled(unsigned new_width, unsigned new_height) const {
  Picture scaled = Blank(new_width, new_height);
  Convert(ViewOf(*this), ViewOf(scaled));
  return scaled;
}

TestFrame::TestFrame(const FrameFormat& format, double phase) : decoded(Blank(format.width, format.height)) {
  constexpr AVPixelFormat kFormats[] = {AV_PIX_FMT_NV12,    AV_PIX_FMT_NV21,  AV_PIX_FMT_YUV420P,
                                        AV_PIX_FMT_YUYV422, AV_PIX_FMT_RGB24, AV_PIX_FMT_BGR24,
                                        AV_PIX_FMT_RGBA,    AV_PIX_FMT_BGRA};
  View view{kFormats[static_cast<int>(format.pixels)], static_cast<int>(format.width),
            static_cast<int>(format.height)};
  std::array<ptrdiff_t, 4> strides{};
  for (size_t i = 0; i < 3; ++i) strides[i] = view.strides[i] = static_cast<int>(format.planes[i].stride);
  std::array<size_t, 4> sizes{};
  REQUIRE(av_image_fill_plane_sizes(sizes.data(), view.format, view.height, strides.data()) == 0);
  size_t end = 0;
  for (size_t i = 0; i < 3; ++i) end = std::max(end, format.planes[i].offset + sizes[i]);

  bytes.resize(end + kSlack);
  std::ranges::generate(bytes, std::minstd_rand());
  for (size_t i = 0; i < 3; ++i) view.planes[i] = bytes.data() + format.planes[i].offset;
  Convert(ViewOf(Smooth(format.width, format.height, phase)), view, format);
  Convert(view, ViewOf(decoded), format);
  bytes.resize(end);
}

}  // namespace clfuse::test
