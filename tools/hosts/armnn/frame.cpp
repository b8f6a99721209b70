#include <fmt/format.h>
#include <fmt/ranges.h>

#include <clfuse/camera.hpp>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tools/hosts/armnn/host.hpp"
#include "tools/hosts/armnn/runtime.hpp"

namespace clfuse::tools {
namespace {

// In the order of PixelFormat.
constexpr std::array<std::string_view, 8> kPixelFormats = {"nv12", "nv21", "i420", "yuyv",
                                                           "rgb",  "bgr",  "rgba", "bgra"};

unsigned ParseCount(std::string_view text) {
  const std::optional<unsigned> count = ParseNumber<unsigned>(text);
  if (!count) Fail("--frame has '{}' in place of a number", text);
  return *count;
}

FrameFormat ParseFrameFormat(std::string_view text) {
  const std::string lower = ToLower(text);
  const std::vector<std::string_view> parts = Split(lower, ':');
  if (parts.size() < 2 || Split(parts[1], 'x').size() != 2)
    Fail("--frame takes a format and a size, such as nv12:1920x1080, not '{}'", text);
  const auto* const name = std::ranges::find(kPixelFormats, parts[0]);
  if (name == kPixelFormats.end())
    Fail("there is no frame format '{}'; choose from {}", parts[0], fmt::join(kPixelFormats, ", "));
  const std::vector<std::string_view> size = Split(parts[1], 'x');
  FrameFormat format{static_cast<PixelFormat>(name - kPixelFormats.begin()), ParseCount(size[0]),
                     ParseCount(size[1])};
  constexpr std::string_view kStride = "stride=";
  for (const std::string_view part : std::span(parts).subspan(2)) {
    if (part == "bt709") {
      format.bt709 = true;
    } else if (part == "full") {
      format.full_range = true;
    } else if (part.starts_with(kStride)) {
      format.planes[0].stride = ParseCount(part.substr(kStride.size()));
    } else {
      Fail("--frame has '{}', and knows only stride=BYTES, bt709 and full", part);
    }
  }
  return format;
}

}  // namespace

void ConvertFrame(std::string_view file, std::string_view format, const Scaling& scaling,
                  const Target& target, Tensor& input) try {
  FrameConversion conversion{.bgr = scaling.bgr};
  for (size_t channel = 0; channel < conversion.mean.size(); ++channel) {
    const auto [black, white] = scaling.Ends(input, channel, conversion.mean.size());
    conversion.deviation[channel] = static_cast<float>(255 / (white - black));
    conversion.mean[channel] = static_cast<float>(-black * 255 / (white - black));
  }
  const FrameFormat frame = ParseFrameFormat(format);
  const armnn::IRuntimePtr runtime = CreateRuntime(target);
  FrameConverter converter(*runtime, frame, PictureInfo(input), conversion,
                           {target.backends.begin(), target.backends.end()});
  // Any other size means that the description is wrong.
  if (file.empty() || file.size() % converter.FrameBytes() != 0)
    Fail("it has {} bytes, and each such frame has {}", file.size(), converter.FrameBytes());
  const armnn::ConstTensor result = converter.Convert({file.data(), file.size()});
  input.bytes.assign(static_cast<const char*>(result.GetMemoryArea()), result.GetNumBytes());
} catch (const armnn::Exception& error) {
  throw Error(error.what());
}

}  // namespace clfuse::tools
