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
  std::vector<uint16_t> pixels;
  int white = UINT8_MAX;

  size_t Index(int x, int y) const { return (static_cast<size_t>(y) * width + x) * channels; }
};

// Whether the file starts as some format of pictures does, be it one that DecodeImage reads or not.
bool IsPicture(std::string_view file);

// Decodes a JPEG, PNG or BMP file to that many channels, and turns it upright as its Exif data says.
Image DecodeImage(std::string_view file, int channels);
// With eight bits a sample.
std::string EncodePng(const Image& image);

// Stretches the whole picture to the new size.
Image Resize(const Image& image, int width, int height);

}  // namespace clfuse::tools
