#include "tools/data/image.hpp"

#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <memory>

#include "support/error.hpp"
#include "tools/data/orientation.hpp"

namespace clfuse::tools {
namespace {

struct Signature {
  std::string_view format;
  size_t offset;
  std::string_view bytes;
};

// Those that stb_image decodes for us come first.
constexpr size_t kDecodedFormats = 3;
constexpr Signature kSignatures[] = {
    {"JPEG", 0, "\xFF\xD8\xFF"}, {"PNG", 0, "\x89PNG"},      {"BMP", 0, "BM"},
    {"GIF", 0, "GIF8"},          {"WebP", 8, "WEBP"},        {"TIFF", 0, {"II*\0", 4}},
    {"TIFF", 0, {"MM\0*", 4}},   {"AVIF", 4, "ftypavi"},     {"HEIF", 4, "ftyphei"},
    {"HEIF", 4, "ftypmif1"},     {"JPEG XL", 0, "\xFF\x0A"}, {"JPEG XL", 4, "JXL "},
    {"JPEG 2000", 4, "jP  "},    {"PGM", 0, "P5\n"},         {"PPM", 0, "P6\n"},
    {"QOI", 0, "qoif"},          {"OpenEXR", 0, "v/1\x01"},  {"SVG", 0, "<svg"},
};

const Signature* SignatureOf(std::string_view file) {
  return std::ranges::find_if(kSignatures, [&](const Signature& signature) {
    return file.substr(std::min(signature.offset, file.size())).starts_with(signature.bytes);
  });
}

Image Upright(const Image& stored, int orientation) {
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool mirror_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool transpose = orientation >= 5;
  Image image = stored;
  if (transpose) std::swap(image.width, image.height);
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const size_t from =
          stored.Index(mirror_x ? stored.width - 1 - x : x, mirror_y ? stored.height - 1 - y : y);
      std::copy_n(&stored.pixels[from], image.channels,
                  &image.pixels[transpose ? image.Index(y, x) : image.Index(x, y)]);
    }
  }
  return image;
}

// Feeds stb_image, which makes up zeros when a file ends early, and does not say so.
struct Reader {
  std::string_view rest;
  bool ran_out = false;

  static void Skip(void* self, int bytes) {
    std::string_view& rest = static_cast<Reader*>(self)->rest;
    rest.remove_prefix(std::min<size_t>(bytes, rest.size()));
  }
  static int Read(void* self, char* data, int bytes) {
    auto& reader = *static_cast<Reader*>(self);
    reader.ran_out |= reader.rest.empty() && bytes > 0;
    const auto count = static_cast<int>(reader.rest.copy(data, bytes));
    Skip(self, count);
    return count;
  }
  static int AtEnd(void* self) { return static_cast<Reader*>(self)->rest.empty() ? 1 : 0; }
};

}  // namespace

bool IsPicture(std::string_view file) { return SignatureOf(file) != std::end(kSignatures); }

Image DecodeImage(std::string_view file, int channels) {
  if (const Signature* found = SignatureOf(file); IsPicture(file) && found >= kSignatures + kDecodedFormats)
    Fail("it is a picture in the format {}; convert it to JPEG, PNG or BMP", found->format);
  const stbi_io_callbacks callbacks{Reader::Read, Reader::Skip, Reader::AtEnd};
  Reader reader{file};
  const bool is_deep = stbi_is_16_bit_from_callbacks(&callbacks, &reader) != 0;

  Image image{.channels = channels, .white = is_deep ? UINT16_MAX : UINT8_MAX};
  const auto load =
      [&]<typename Sample>(Sample* (*decode)(const stbi_io_callbacks*, void*, int*, int*, int*, int)) {
        reader = {file};
        const std::unique_ptr<Sample, void (*)(void*)> samples(
            decode(&callbacks, &reader, &image.width, &image.height, nullptr, channels), stbi_image_free);
        if (!samples) {
          const char* reason = stbi_failure_reason();
          Fail("it is not a readable JPEG, PNG or BMP picture ({})", reason != nullptr ? reason : "damaged");
        }
        if (reader.ran_out) Fail("the picture is cut short");
        image.pixels.assign(samples.get(), samples.get() + image.Index(0, image.height));
      };
  is_deep ? load(stbi_load_16_from_callbacks) : load(stbi_load_from_callbacks);
  const int orientation = OrientationOf(file);
  return orientation == 1 ? image : Upright(image, orientation);
}

std::string EncodePng(const Image& image) {
  const auto append = [](void* file, void* data, int size) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(data), size);
  };
  std::vector<uint8_t> bytes;
  for (const int sample : image.pixels)
    bytes.push_back(static_cast<uint8_t>(sample * UINT8_MAX / image.white));
  std::string file;
  if (!stbi_write_png_to_func(append, &file, image.width, image.height, image.channels, bytes.data(), 0)) {
    Fail("cannot encode a PNG of {}x{} pixels", image.width, image.height);
  }
  return file;
}

Image Resize(const Image& image, int width, int height) {
  if (width == image.width && height == image.height) return image;
  Image resized{.width = width, .height = height, .channels = image.channels, .white = image.white};
  resized.pixels.resize(resized.Index(0, height));
  const bool done =
      stbir_resize_uint16_generic(image.pixels.data(), image.width, image.height, 0, resized.pixels.data(),
                                  width, height, 0, image.channels, STBIR_ALPHA_CHANNEL_NONE, 0,
                                  STBIR_EDGE_CLAMP, STBIR_FILTER_DEFAULT, STBIR_COLORSPACE_LINEAR, nullptr);
  if (!done) Fail("cannot resize a picture to {}x{}", width, height);
  // The filter overshoots at edges.
  for (uint16_t& sample : resized.pixels) sample = std::min(sample, static_cast<uint16_t>(image.white));
  return resized;
}

}  // namespace clfuse::tools
