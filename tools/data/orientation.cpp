// libexif reads no PNG, and its licence would bind a wheel that links it statically.
#include "tools/data/orientation.hpp"

#include <algorithm>
#include <cstdint>

namespace clfuse::tools {
namespace {

// Whatever lies past the end is empty, and so reads as zero.
std::string_view Piece(std::string_view bytes, size_t start, size_t size) {
  return bytes.substr(std::min(start, bytes.size()), size);
}

size_t NumberAt(std::string_view bytes, size_t start, size_t width, bool big_endian = true) {
  const std::string_view digits = Piece(bytes, start, width);
  size_t number = 0;
  for (size_t i = 0; i < digits.size(); ++i)
    number = number << 8 | static_cast<uint8_t>(digits[big_endian ? i : digits.size() - 1 - i]);
  return number;
}

constexpr std::string_view kExifHeader{"Exif\0\0", 6};

// A chunk is its length, its type, its data and a checksum.
std::string_view ExifOfPng(std::string_view file) {
  for (size_t at = 8; at < file.size(); at += 12 + NumberAt(file, at, 4)) {
    if (Piece(file, at + 4, 4) == "eXIf") return Piece(file, at + 8, NumberAt(file, at, 4));
  }
  return {};
}

// A segment is a marker, and a length that counts itself.
std::string_view ExifOfJpeg(std::string_view file) {
  constexpr size_t kApplication1 = 0xFFE1, kScan = 0xFFDA;
  for (size_t at = 2; at < file.size() && NumberAt(file, at, 2) != kScan;
       at += 2 + NumberAt(file, at + 2, 2)) {
    const std::string_view data = Piece(file, at + 4, NumberAt(file, at + 2, 2));
    if (NumberAt(file, at, 2) == kApplication1 && data.starts_with(kExifHeader)) return data;
  }
  return {};
}

}  // namespace

int OrientationOf(std::string_view file) {
  std::string_view tiff;
  if (file.starts_with("\x89PNG")) tiff = ExifOfPng(file);
  if (file.starts_with("\xFF\xD8")) tiff = ExifOfJpeg(file);
  if (tiff.starts_with(kExifHeader)) tiff.remove_prefix(kExifHeader.size());

  // The first directory is a count, and entries of a tag, a type, a count and a value.
  constexpr size_t kEntryBytes = 12, kOrientationTag = 0x112;
  const bool big_endian = tiff.starts_with("MM");
  const size_t directory = NumberAt(tiff, 4, 4, big_endian);
  for (size_t i = 0; i < NumberAt(tiff, directory, 2, big_endian); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (NumberAt(tiff, entry, 2, big_endian) != kOrientationTag) continue;
    const size_t orientation = NumberAt(tiff, entry + 8, 2, big_endian);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace clfuse::tools
