#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/network.hpp"
#include "tools/data/file.hpp"
#include "tools/json.hpp"

namespace clfuse::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  tools::Json Json() const { return tools::Json::parse(out); }
};

// A temporary folder in which the real command runs, with a cache of its own.
class Workspace {
 public:
  // `arguments` and `environment` are shell words.
  Outcome Command(const std::string& arguments, const std::string& environment = "") const;
  // Requires success, and returns what --json prints.
  tools::Json Result(const std::string& arguments) const;
  // Checks for status 2 and one line of explanation that holds each of `causes`.
  void CheckRefused(const std::string& arguments, const std::vector<std::string>& causes) const;

  void Write(const std::string& name, std::string_view content) const;
  std::string Read(const std::string& name) const;
  void Save(const std::string& name, const Network& network) const;

 private:
  tools::TemporaryFolder folder_;
};

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <typename Element>
std::string BytesOf(const std::vector<Element>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element)};
}

// A .npy file of format 1.
std::string NpyFile(const std::string& dtype, const std::string& shape, const std::string& data,
                    bool fortran = false);

std::string JpegFile(int width, int height, const std::vector<uint8_t>& grey);

// One row, which starts with its filter's byte. `exif` may be empty.
std::string GreyPngFile(uint32_t width, char bits, const std::string& row, const std::string& exif = "");

// 26 bytes that hold only an orientation.
std::string ExifData(char orientation);

// A .tflite file that computes relu(x) for a 1x4 float32 "x".
std::string ReluTfLiteFile();

}  // namespace clfuse::test
