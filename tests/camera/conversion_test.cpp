#include "tests/camera/fixture.hpp"

namespace clfuse::test {
namespace {

using enum PixelFormat;
using armnn::DataType;

const std::vector<armnn::BackendId> kCpuRef = {"CpuRef"};

// With padded rows, and planes that lie apart. FFmpeg squeezes the chroma of an odd size by half a pixel, so
// that picture is larger, and smoother.
const FrameFormat kFormats[] = {
    {kNv12, 150, 100, {{{160, 0}, {176, 16384}}}},
    {kNv21, 299, 199, {{{305, 7}, {303, 61001}}}, true, false},
    {kI420, 150, 100, {{{160, 0}, {80, 21000}, {96, 16000}}}, false, true},
    {kYuyv, 150, 100, {{{320, 0}}}, true, true},
    {kRgb, 150, 100, {{{451, 0}}}},
    {kBgr, 150, 100, {{{512, 64}}}},
    {kRgba, 150, 100, {{{640, 0}}}},
    {kBgra, 150, 100, {{{604, 0}}}},
};

// Choices that change with `variant`, around an odd crop that is not scaled.
void CheckAgainstFFmpeg(armnn::IRuntime& runtime, const FrameFormat& format, int variant,
                        const char* backend) {
  INFO("format ", static_cast<int>(format.pixels), ", variant ", variant);
  const FrameConversion conversion{.crop = {13, 7, 101, 75},
                                   .quarter_turns = variant - 4,
                                   .bgr = variant % 3 == 1,
                                   .mean = {124, 116, 104},
                                   .deviation = {58, 57, 56}};
  const TestFrame frame(format);
  Picture wanted = frame.decoded.Cropped(conversion.crop);
  for (int turn = 0; turn < variant; ++turn) wanted = wanted.TurnedClockwise();

  const armnn::TensorInfo types[] = {{{1}, DataType::Float32},
                                     {{1}, DataType::QAsymmU8, 0.0195F, 115},
                                     {{1}, DataType::Float16},
                                     {{1}, DataType::QAsymmS8, 0.0195F, -13},
                                     {{1}, DataType::QSymmS16, 0.001F, 0}};
  armnn::TensorInfo input = types[variant % 5];
  input.SetShape({1, wanted.height, wanted.width, 3});
  if (variant % 3 == 2) input.SetShape({1, 3, wanted.height, wanted.width});
  FrameConverter converter(runtime, format, input, conversion, {backend});
  CHECK(converter.FrameBytes() == frame.bytes.size());
  const Data result = Copied(converter.Convert({frame.bytes.data(), frame.bytes.size()}));
  CHECK(Distance(result, wanted, conversion) <= kTolerance);
}

TEST_CASE(
    "each format agrees with FFmpeg at an odd crop and padded strides, however it is turned and stored") {
  const Application app;
  int variant = 0;
  for (const FrameFormat& format : kFormats) CheckAgainstFFmpeg(*app, format, variant++, "GpuAcc");
}

// The remaining cases are about the header's arithmetic. They run on CpuRef, and so build no kernel.
TEST_CASE("each YUV format has both matrices and both ranges") {
  const Application app;
  for (int variant = 0; variant < 16; ++variant) {
    FrameFormat format = kFormats[variant / 4];
    format.bt709 = variant % 2 == 1;
    format.full_range = variant % 4 >= 2;
    CheckAgainstFFmpeg(*app, format, variant, "CpuRef");
  }
}

TEST_CASE("strides and offsets that are left out are Video4Linux's") {
  const Application app;
  const std::pair<FrameFormat, FrameFormat> cases[] = {
      {{kNv12, 299, 199}, {kNv12, 299, 199, {{{299, 0}, {300, 59501}}}}},
      {{kNv21, 150, 100, {{{192}}}}, {kNv21, 150, 100, {{{192, 0}, {192, 19200}}}}},
      {{kI420, 150, 100, {{{192}}}}, {kI420, 150, 100, {{{192, 0}, {96, 19200}, {96, 24000}}}}},
      {{kYuyv, 150, 100}, {kYuyv, 150, 100, {{{300}}}}}};
  for (const auto& [brief, full] : cases) {
    const TestFrame frame(full);
    FrameConverter converter(*app, brief, Info({1, full.height, full.width, 3}), {}, kCpuRef);
    CHECK(converter.FrameBytes() == frame.bytes.size());
    const Data result = Copied(converter.Convert({frame.bytes.data(), frame.bytes.size()}));
    CHECK(Distance(result, frame.decoded) <= kTolerance);
  }
}

TEST_CASE("a box in the input maps back to the pixels that it shows") {
  const Application app;
  constexpr unsigned kWidth = 60, kHeight = 40, kSide = 75;
  const Box white{21, 11, 12, 8};
  std::vector<uint8_t> frame(kWidth * kHeight * 3);
  for (unsigned y = 11; y < 19; ++y) std::fill_n(&frame[(y * kWidth + 21) * 3], 12 * 3, 255);

  for (int variant = 0; variant < 8; ++variant) {
    INFO(variant);
    const FrameConversion conversion{
        .crop = {5, 3, 50, 32}, .quarter_turns = variant, .letterbox = variant >= 4};
    FrameConverter converter(*app, {kRgb, kWidth, kHeight}, Info({1, kSide, kSide + 10, 3}), conversion,
                             kCpuRef);
    const std::vector<double> seen = Copied(converter.Convert({frame.data(), frame.size()})).Stored();
    float left = kSide, top = kSide, right = 0, bottom = 0;
    for (unsigned pixel = 0; pixel < seen.size() / 3; ++pixel) {
      if (seen[3 * pixel] < 128) continue;
      const auto [y, x] = std::div(static_cast<int>(pixel), kSide + 10);
      left = std::min<float>(left, x), right = std::max<float>(right, x + 1);
      top = std::min<float>(top, y), bottom = std::max<float>(bottom, y + 1);
    }
    const Box box = converter.ToFrame({left, top, right - left, bottom - top});
    CHECK(std::abs(box.x - white.x) < 0.5);
    CHECK(std::abs(box.y - white.y) < 0.5);
    CHECK(std::abs(box.width - white.width) < 0.75);
    CHECK(std::abs(box.height - white.height) < 0.75);
  }
}

TEST_CASE("a frame too small for its description is refused with both sizes") {
  const Application app;
  FrameConverter converter(*app, {kNv12, 128, 64}, Info({1, 8, 8, 3}), {}, kCpuRef);
  const Pages pages(Source::DmaBuf, 8192);
  CHECK_THROWS_WITH(converter.Convert({pages.Begin(), 100}),
                    Contains("has 100 bytes, and its format needs 12288"));
  CHECK_THROWS_WITH(converter.Convert(clfuse::Frame(pages.Descriptor())),
                    Contains("has 8192 bytes, and its format needs 12288"));
  CHECK_THROWS_WITH(converter.Convert({nullptr, 12288}), Contains("has 0 bytes"));
  CHECK_THROWS_WITH(clfuse::Frame(-1), Contains("descriptor -1 is no dma-buf"));
}

TEST_CASE("a description that cannot be met is refused with the cause") {
  const Application app;
  const auto make = [&](const FrameFormat& format, const FrameConversion& conversion = {},
                        const armnn::TensorInfo& input = Info({1, 8, 8, 3})) {
    const FrameConverter converter(*app, format, input, conversion);
  };
  const FrameFormat good{kNv12, 64, 48};
  CHECK_THROWS_WITH(make({kNv12, 0, 48}), Contains("0x48"));
  CHECK_THROWS_WITH(make({kYuyv, 64, 48, {{{64}}}}), Contains("a stride of 64 bytes, and rows of 128"));
  CHECK_THROWS_WITH(make({kRgb, 64, 48, {{{SIZE_MAX}}}}), Contains("past the limit"));
  CHECK_THROWS_WITH(make({kNv12, 64, 48, {{{}, {0, SIZE_MAX}}}}), Contains("past the limit"));
  CHECK_THROWS_WITH(make(good, {.crop = {1, 0, 64, 48}}), Contains("leaves the frame of 64x48"));
  CHECK_THROWS_WITH(make(good, {.crop = {NAN, 0, 8, 8}}), Contains("the crop"));
  CHECK_THROWS_WITH(make(good, {.deviation = {1, 0, 1}}), Contains("the deviation 0"));
  CHECK_THROWS_WITH(make(good, {}, Info({2, 8, 8, 3})), Contains("1xHxWx3"));
  CHECK_THROWS_WITH(make(good, {}, Info({1, 8, 8, 3}, DataType::Signed32)), Contains("Signed32"));
}

}  // namespace
}  // namespace clfuse::test
