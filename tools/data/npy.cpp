#include "tools/data/npy.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse::tools {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

uint64_t ReadUnsigned(std::string_view bytes, bool big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

// The header is a Python dictionary. Returns the text from the value of `key` on.
std::string_view HeaderField(std::string_view header, std::string_view key) {
  const size_t value = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (value == std::string_view::npos) Fail("its .npy header has no '{}'", key);
  return header.substr(value);
}

std::vector<size_t> ParseShape(std::string_view field) {
  std::vector<size_t> shape;
  for (const char *at = field.data(), *end = at + field.size(); at != end && *at != ')';) {
    size_t extent = 0;
    const auto [next, error] = std::from_chars(at, end, extent);
    if (error == std::errc()) shape.push_back(extent);
    at = next == at ? at + 1 : next;
  }
  return shape;
}

// NumPy's letters, in the order of ElementType::Kind. It has no bfloat16.
constexpr std::string_view kKindLetters = "f?iub";

size_t ColumnMajorIndex(size_t row_major, const std::vector<size_t>& shape) {
  size_t index = 0;
  for (size_t axis = shape.size(); axis-- > 0; row_major /= shape[axis]) {
    index = index * shape[axis] + row_major % shape[axis];
  }
  return index;
}

}  // namespace

NumpyArray DecodeNpy(std::string_view file) {
  if (!file.starts_with(kNpyMagic) || file.size() < 12) Fail("it is not a .npy file");
  const size_t header_start = file[6] == 1 ? 10 : 12;
  const size_t header_size = ReadUnsigned(file.substr(8, header_start - 8), false);
  if (header_size > file.size() - header_start) Fail("its .npy header is cut short");
  const std::string_view header = file.substr(header_start, header_size);
  const std::string_view data = file.substr(header_start + header_size);

  std::string_view type = HeaderField(header, "descr").substr(1);  // such as <f4
  type = type.substr(0, type.find_first_of("'\""));
  const char kind = type.size() == 3 ? type[1] : '?';
  const size_t width = type.size() == 3 ? type[2] - '0' : 0;
  const bool known_kind = kind == 'i' || kind == 'u' || kind == 'b' || (kind == 'f' && width > 1);
  if (!known_kind || !std::has_single_bit(width) || width > 8) {
    Fail("its dtype is '{}', and not a float, an integer or a boolean", type);
  }

  NumpyArray array{.shape = ParseShape(HeaderField(header, "shape")),
                   .type = {.kind = static_cast<ElementType::Kind>(kKindLetters.find(kind)), .width = width}};
  double count = 1;  // cannot overflow
  for (const size_t extent : array.shape) count *= static_cast<double>(extent);
  if (count * width != static_cast<double>(data.size())) {
    Fail("its header promises {:.0f} bytes, but {} follow", count * width, data.size());
  }

  const bool column_major = HeaderField(header, "fortran_order").starts_with("True");
  array.values.resize(data.size() / width);
  for (size_t i = 0; i < array.values.size(); ++i) {
    const size_t at = column_major ? ColumnMajorIndex(i, array.shape) : i;
    array.values[i] = array.type.Decode(ReadUnsigned(data.substr(at * width, width), type[0] == '>'));
  }
  return array;
}

std::string EncodeNpy(const Tensor& tensor) {
  if (tensor.type.is_quantized || tensor.type.kind == ElementType::Kind::kBrainFloat) {
    Tensor real{.name = tensor.name, .shape = tensor.shape};
    SetRealValues(real, RealValues(tensor));
    return EncodeNpy(real);
  }

  std::string shape;
  for (const size_t extent : tensor.shape) shape += fmt::format("{}, ", extent);
  std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                  kKindLetters[static_cast<size_t>(tensor.type.kind)], tensor.type.width, shape);
  constexpr size_t kHeaderStart = 10;
  header.resize(RoundUp(kHeaderStart + header.size() + 1, 64) - kHeaderStart, ' ');
  header.back() = '\n';
  const std::string version_and_size{1, 0, static_cast<char>(header.size()),
                                     static_cast<char>(header.size() >> 8)};
  return std::string(kNpyMagic) + version_and_size + header + tensor.bytes;
}

}  // namespace clfuse::tools
