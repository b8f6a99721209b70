#include "tools/data/image.hpp"

#include <libexif/exif-data.h>
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "support/error.hpp"

namespace clfuse::tools {
namespace {

// From 1, upright, to 8.
int ExifOrientation(const uint8_t* file, int size) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_data(file, size),
                                                            exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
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

Image DecodeImage(std::string_view file, int channels) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  const int size = static_cast<int>(std::min<size_t>(file.size(), INT_MAX));
  Image image{.channels = channels};
  Reader reader{file};
  const stbi_io_callbacks callbacks{Reader::Read, Reader::Skip, Reader::AtEnd};
  const std::unique_ptr<uint8_t, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&callbacks, &reader, &image.width, &image.height, nullptr, channels),
      stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    Fail("it is not a readable JPEG, PNG or BMP picture ({})", reason != nullptr ? reason : "damaged");
  }
  if (reader.ran_out) Fail("the picture is cut short");
  image.pixels.assign(pixels.get(), pixels.get() + image.Index(0, image.height));
  return Upright(image, ExifOrientation(bytes, size));
}

std::string EncodePng(const Image& image) {
  const auto append = [](void* file, void* data, int size) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(data), size);
  };
  std::string file;
  if (!stbi_write_png_to_func(append, &file, image.width, image.height, image.channels, image.pixels.data(),
                              0)) {
    Fail("cannot encode a PNG of {}x{} pixels", image.width, image.height);
  }
  return file;
}

Image Resize(const Image& image, int width, int height) {
  if (width == image.width && height == image.height) return image;
  Image resized{.width = width, .height = height, .channels = image.channels};
  resized.pixels.resize(resized.Index(0, height));
  const bool done = stbir_resize_uint8(image.pixels.data(), image.width, image.height, 0,
                                       resized.pixels.data(), width, height, 0, image.channels);
  if (!done) Fail("cannot resize a picture to {}x{}", width, height);
  return resized;
}

}  // namespace clfuse::tools
