#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clfuse::tools {

struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;  // grey, grey and alpha, RGB or RGBA
  std::vector<uint8_t> pixels;

  size_t Index(int x, int y) const { return (static_cast<size_t>(y) * width + x) * channels; }
};

// Decodes a JPEG, PNG or BMP file to that many channels, and turns it upright as its Exif data says.
Image DecodeImage(std::string_view file, int channels);
std::string EncodePng(const Image& image);

// Stretches the whole picture to the new size.
Image Resize(const Image& image, int width, int height);

}  // namespace clfuse::tools
