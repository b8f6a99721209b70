#include "tests/tools/workspace.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <flatbuffers/flatbuffers.h>
#include <fmt/core.h>
#include <stb/stb_image_write.h>
#include <sys/wait.h>

#include <algorithm>
#include <armnnSerializer/ISerializer.hpp>
#include <cstdlib>
#include <sstream>

namespace clfuse::test {

Outcome Workspace::Command(const std::string& arguments, const std::string& environment) const {
  const std::string line = fmt::format(
      "cd '{}' && CLFUSE_CACHE=1 CLFUSE_CACHE_DIR=\"$PWD/cache\" {} '{}' {} >stdout 2>stderr",
      folder_.path().string(), environment, std::filesystem::canonical(CLFUSE_COMMAND).string(), arguments);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, Read("stdout"), Read("stderr")};
}

tools::Json Workspace::Result(const std::string& arguments) const {
  const Outcome outcome = Command(arguments + " --json");
  INFO(arguments, ": ", outcome.out, outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.Json()["version"] == 1);
  return outcome.Json();
}

void Workspace::CheckRefused(const std::string& arguments, const std::vector<std::string>& causes) const {
  const Outcome outcome = Command(arguments);
  INFO(arguments, ": ", outcome.out, outcome.err);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  for (const std::string& cause : causes) CHECK_MESSAGE(Contains(outcome.err, cause), cause);
}

void Workspace::Write(const std::string& name, std::string_view content) const {
  tools::WriteFile(folder_.path() / name, content);
}

std::string Workspace::Read(const std::string& name) const { return tools::ReadFile(folder_.path() / name); }

void Workspace::Save(const std::string& name, const Network& network) const {
  const auto serializer = armnnSerializer::ISerializer::Create();
  serializer->Serialize(*network);
  std::ostringstream file;
  serializer->SaveSerializedToStream(file);
  Write(name, file.str());
}

std::string NpyFile(const std::string& dtype, const std::string& shape, const std::string& data,
                    bool fortran) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", dtype,
                                         fortran ? "True" : "False", shape);
  return fmt::format("\x93NUMPY\1{0}\x76{0}{1:<117}\n{2}", '\0', header, data);
}

std::string JpegFile(int width, int height, const std::vector<uint8_t>& grey) {
  const auto append = [](void* file, void* data, int size) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(data), size);
  };
  std::string file;
  stbi_write_jpg_to_func(append, &file, width, height, 1, grey.data(), 95);
  return file;
}

std::string GreyPngFile(uint32_t width, char bits, const std::string& row, const std::string& exif) {
  const auto number = [](size_t value) { return BytesOf<uint32_t>({htonl(static_cast<uint32_t>(value))}); };
  // The decoder reads no checksum.
  const auto chunk = [&](const char* type, const std::string& data) {
    return number(data.size()) + type + data + number(0);
  };
  const auto size = static_cast<uint16_t>(row.size());
  const std::string stored =
      "\x78\1\1" + BytesOf<uint16_t>({size, static_cast<uint16_t>(~size)}) + row + number(0);
  return "\x89PNG\r\n\x1A\n" + chunk("IHDR", number(width) + number(1) + bits + number(0)) +
         (exif.empty() ? "" : chunk("eXIf", exif)) + chunk("IDAT", stored) + chunk("IEND", "");
}

std::string ExifData(char orientation) {
  using namespace std::string_literals;
  return "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0"s + orientation + std::string(6, '\0');
}

std::string ReluTfLiteFile() {
  flatbuffers::FlatBufferBuilder builder;
  // A table from its fields' numbers in TensorFlow Lite's schema, and their offsets. `fill` adds the scalars.
  using Fields = std::vector<std::pair<int, flatbuffers::uoffset_t>>;
  const auto table = [&](
                         const Fields& fields, const std::function<void()>& fill = [] {}) {
    const flatbuffers::uoffset_t start = builder.StartTable();
    for (const auto& [number, offset] : fields) {
      builder.AddOffset(flatbuffers::FieldIndexToOffset(number), flatbuffers::Offset<void>(offset));
    }
    fill();
    return flatbuffers::Offset<void>(builder.EndTable(start));
  };
  const auto ints = [&](const std::vector<int32_t>& values) { return builder.CreateVector(values).o; };
  const auto list = [&](const std::vector<flatbuffers::Offset<void>>& tables) {
    return builder.CreateVector(tables).o;
  };
  const auto tensor = [&](const char* name) {
    return table({{0, ints({1, 4})}, {3, builder.CreateString(name).o}});
  };

  constexpr int kRelu = 19;
  const auto code = table({}, [&] {
    builder.AddElement<int8_t>(flatbuffers::FieldIndexToOffset(0), kRelu, 0);
    builder.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(3), kRelu, 0);
  });
  const auto relu = table({{1, ints({0})}, {2, ints({1})}});
  const auto graph =
      table({{0, list({tensor("x"), tensor("y")})}, {1, ints({0})}, {2, ints({1})}, {3, list({relu})}});
  builder.Finish(table({{1, list({code})}, {2, list({graph})}, {4, list({table({})})}}), "TFL3");
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace clfuse::test
