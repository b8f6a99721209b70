#include <doctest/doctest.h>

#include "tests/tools/workspace.hpp"
#include "tools/data/image.hpp"
#include "tools/data/npy.hpp"

namespace clfuse::test {
namespace {

using Numbers = std::vector<double>;

// The tests of file formats run on CpuRef, and so compile nothing.
struct Echo : Workspace {
  explicit Echo(const armnn::TensorInfo& info) {
    Network net;
    net.Output(net.Reshape(net.Input(info), {info.GetNumElements()}));
    Save("echo.armnn", net);
  }

  // What the model sees of a file.
  Numbers Of(const std::string& name, const std::string& content, const std::string& options = "") const {
    Write(name, content);
    Result("run --on CpuRef -o out -i " + name + " echo.armnn " + options);
    return tools::DecodeNpy(Read("out/output_0.npy")).values;
  }
};

TEST_CASE("a raw frame is converted by its format, and refused if the file has another size") {
  const Echo echo(Info({1, 1, 2, 3}, armnn::DataType::QAsymmU8, 0.5, 7));
  const std::string bgr = BytesOf<uint8_t>({1, 2, 3, 250, 251, 252});
  // The samples are the stored values, and the output shows what those stand for.
  CHECK(echo.Of("two.bgr", bgr + "second", "--frame BGR:2x1") == Numbers{-2, -2.5, -3, 122.5, 122, 121.5});

  const Echo floats(Info({1, 3, 1, 1}));
  // BT.709's red, in rows of four bytes.
  const std::string red = BytesOf<uint8_t>({63, 63, 0, 0, 63, 63, 0, 0, 102, 240, 0, 0});
  const Numbers seen = floats.Of("red.yuv", red, "--frame nv12:2x2:stride=4:bt709 --range 0 1");
  for (size_t i = 0; i < 3; ++i) CHECK(std::abs(seen[i] - (i == 0 ? 1 : 0)) < 0.005);

  const std::string run = "run --on CpuRef echo.armnn -i red.yuv --frame ";
  floats.CheckRefused(run + "nv12:4x4", {"red.yuv", "has 12 bytes", "has 24"});
  floats.CheckRefused(run + "nv12:4x4:stride=2", {"a stride of 2"});
  floats.CheckRefused(run + "nv16:2x2", {"nv16", "yuyv"});
  floats.CheckRefused(run + "nv12", {"nv12:1920x1080"});
  floats.CheckRefused(run + "nv12:2x-2", {"'-2'"});
  floats.CheckRefused(run + "nv12:2x2:wide", {"'wide'"});
}

TEST_CASE("a .npy input may have any common dtype, byte order and layout") {
  const Echo echo(Info({1, 2, 3}));
  const Numbers wanted{1, 2, 3, 4, 5, -6};
  CHECK(echo.Of("a.npy", NpyFile("<f4", "1, 2, 3", BytesOf<float>({1, 2, 3, 4, 5, -6}))) == wanted);
  CHECK(echo.Of("a.NPY", NpyFile("<f8", "2, 3", BytesOf<double>({1, 4, 2, 5, 3, -6}), true)) == wanted);
  CHECK(echo.Of("a.npy", NpyFile("<i8", "2, 3", BytesOf<int64_t>({1, 2, 3, 4, 5, -6}))) == wanted);
  CHECK(echo.Of("a.npy", NpyFile(">i2", "2, 3",
                                 BytesOf<uint16_t>({0x100, 0x200, 0x300, 0x400, 0x500, 0xFAFF}))) == wanted);
  CHECK(echo.Of("a.npy", NpyFile("<f2", "2, 3",
                                 BytesOf<uint16_t>({0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0xC600}))) ==
        wanted);
  CHECK(echo.Of("a.npy", NpyFile("|u1", "2, 3", BytesOf<uint8_t>({0, 1, 2, 3, 4, 255}))) ==
        Numbers{0, 1, 2, 3, 4, 255});
}

TEST_CASE("a quantized input takes floats as real values, and integers as stored ones") {
  const Echo echo(Info({3}, armnn::DataType::QAsymmU8, 0.5F, 10));
  CHECK(echo.Of("a.npy", NpyFile("<f4", "3,", BytesOf<float>({1.1F, -99, 999}))) == Numbers{1, -5, 122.5});
  CHECK(echo.Of("a.npy", NpyFile("<i4", "3,", BytesOf<int32_t>({0, 10, 255}))) == Numbers{-5, 0, 122.5});
  echo.Write("a.npy", NpyFile("<i4", "3,", BytesOf<int32_t>({0, 10, 256})));
  echo.CheckRefused("run echo.armnn -i a.npy", {"cannot hold 256"});
}

TEST_CASE("a picture is converted to the input's channels, size, layout and range") {
  const std::string rgba = tools::EncodePng({2, 1, 4, {255, 0, 0, 255, 0, 0, 255, 128}});
  CHECK(Echo(Info({1, 1, 2, 3})).Of("a.PNG", rgba) == Numbers{1, -1, -1, -1, -1, 1});
  CHECK(Echo(Info({1, 1, 2, 3}, armnn::DataType::QAsymmS8, 1, 0)).Of("a.png", rgba) ==
        Numbers{127, -128, -128, -128, -128, 127});

  const std::string grey = tools::EncodePng({7, 5, 1, std::vector<uint16_t>(35, 51)});
  CHECK(Echo(Info({2, 2, 2, 3})).Of("a.png", grey, "--range 0 255") == Numbers(24, 51));

  tools::Image red{5, 1, 3};
  for (int i = 0; i < 5; ++i) red.pixels.insert(red.pixels.end(), {255, 0, 0});
  CHECK(Echo(Info({1, 3, 1, 5})).Of("a.png", tools::EncodePng(red), "--range -2 0") ==
        Numbers{0, 0, 0, 0, 0, -2, -2, -2, -2, -2, -2, -2, -2, -2, -2});
}

TEST_CASE("a mean and a deviation apply to each channel, in the model's order") {
  const std::string pixel = tools::EncodePng({1, 1, 3, {255, 51, 0}});
  const Echo echo(Info({1, 1, 1, 3}));
  CHECK(echo.Of("a.png", pixel, "--mean 5,1,10 --std 2,25,5") == Numbers{125, 2, -2});
  CHECK(echo.Of("a.png", pixel, "--bgr --mean 10,1,5") == Numbers{-10, 50, 250});
  CHECK(echo.Of("a.png", pixel, "--range 0 5 --mean 1 --std 0.5") == Numbers{8, 0, -2});
  CHECK(echo.Of("a.rgb", BytesOf<uint8_t>({255, 51, 0}), "--frame rgb:1x1 --bgr --mean 10,1,5") ==
        Numbers{-10, 50, 250});
  CHECK(Contains(echo.Command("run --on CpuRef echo.armnn -i a.png --std 0.25").err, "--range 0 1"));
  echo.CheckRefused("run echo.armnn -i a.png --mean 1,2", {"3 channels"});
  echo.CheckRefused("run echo.armnn -i a.png --std 0", {"cannot be 0"});
}

TEST_CASE("--range scales the samples of a .npy file, and is refused where it would do nothing") {
  const Echo echo(Info({3}));
  CHECK(echo.Of("a.npy", NpyFile("|u1", "3,", BytesOf<uint8_t>({0, 51, 255})), "--range 0 5") ==
        Numbers{0, 1, 5});
  CHECK(echo.Of("a.npy", NpyFile("<u2", "3,", BytesOf<uint16_t>({0, 13107, 65535})), "--range 0 5") ==
        Numbers{0, 1, 5});
  echo.Write("a.npy", NpyFile("<f4", "3,", BytesOf<float>({0, 1, 2})));
  echo.CheckRefused("run echo.armnn -i a.npy --range 0 1", {"--range", "integer samples"});
}

TEST_CASE("floats that saturate a quantized input draw a warning") {
  const Echo echo(Info({3}, armnn::DataType::QAsymmU8, 1.0F / 128, 128));
  const auto warning = [&](const std::vector<float>& values) {
    echo.Write("a.npy", NpyFile("<f4", "3,", BytesOf(values)));
    return echo.Command("run --on CpuRef echo.armnn -i a.npy").err;
  };
  CHECK(warning({-1, 0, 1}).empty());
  CHECK(Contains(warning({0, 128, 255}), "2 of the 3 values"));
}

TEST_CASE("a PNG keeps its 16 bits, and is turned upright") {
  const std::string row = std::string(1, '\0') + BytesOf<uint8_t>({0x12, 0x34, 0xFF, 0xFE});
  CHECK(Echo(Info({1, 1, 2, 1})).Of("a.png", GreyPngFile(2, 16, row), "--range 0 65535") ==
        Numbers{0x1234, 0xFFFE});

  const tools::Image turned = tools::DecodeImage(GreyPngFile(2, 16, row, ExifData(8)), 1);
  CHECK(turned.width == 1);
  CHECK(turned.pixels == std::vector<uint16_t>{0xFFFE, 0x1234});
}

TEST_CASE("a picture is known by its content, and one of another format is named") {
  const Echo echo(Info({1, 1, 1, 3}));
  CHECK(echo.Of("photo", tools::EncodePng({1, 1, 3, {255, 0, 0}})) == Numbers{1, -1, -1});
  for (const std::string name : {"a.webp", "a.jpg"}) {
    echo.Write(name, "RIFF1234WEBPVP8 and so on");
    echo.CheckRefused("run echo.armnn -i " + name, {"format WebP", "convert it"});
  }
}

TEST_CASE("a BMP is read whole, and refused if it is cut short") {
  // 8x8 pixels of 24 bits, after 54 bytes of headers.
  const std::string bmp = "BM" + BytesOf<uint32_t>({246, 0, 54, 40, 8, 8, 24 << 16 | 1, 0, 192, 0, 0, 0, 0}) +
                          std::string(192, '\x7F');
  CHECK(tools::DecodeImage(bmp, 3).pixels == std::vector<uint16_t>(192, 0x7F));
  CHECK_THROWS_WITH(tools::DecodeImage(bmp.substr(0, bmp.size() - 1), 3), "the picture is cut short");
}

TEST_CASE("a JPEG is turned upright as its Exif data says") {
  // Dark on the left and light on the right.
  std::vector<uint8_t> pixels;
  for (int i = 0; i < 16 * 8; ++i) pixels.push_back(i % 16 < 8 ? 0 : 255);
  const std::string jpeg = JpegFile(16, 8, pixels);
  const auto oriented = [&](char orientation) {
    const std::string exif = std::string(
                                 "\xFF\xE1\0\x22"
                                 "Exif\0\0",
                                 10) +
                             ExifData(orientation);
    return tools::DecodeImage(jpeg.substr(0, 2) + exif + jpeg.substr(2), 1);
  };
  CHECK(oriented(1).width == 16);
  CHECK(oriented(3).pixels.front() > 200);
  CHECK(oriented(6).width == 8);
  CHECK(oriented(6).pixels.front() < 50);  // clockwise: the left edge becomes the top
  CHECK(oriented(8).pixels.front() > 200);
}

TEST_CASE("an input that does not fit says what was expected and what came") {
  const Echo echo(Info({1, 2, 3}));
  const auto check = [&](const std::string& name, const std::string& content, const std::string& cause) {
    echo.Write(name, content);
    echo.CheckRefused("run echo.armnn -i " + name, {name, "Float32 1x2x3", cause});
  };
  check("a.bin", "12345", "24 bytes, and it has 5");
  check("a.npy", NpyFile("<f4", "3, 2", std::string(24, '\0')), "shape is 3x2");
  check("a.npy", NpyFile("<f4", "2, 3", std::string(23, '\0')), "24 bytes, but 23");
  check("a.npy", NpyFile("<f4", "4294967296, 4294967296", ""), "but 0 follow");
  check("a.npy", NpyFile("<c8", "2, 3", std::string(48, '\0')), "dtype is '<c8'");
  check("a.npy", NpyFile("<f4", "2, 3", "").substr(0, 40), "cut short");
  check("a.npy", "", "not a .npy file");
  check("a.jpg", "no picture", "not a readable JPEG");
  echo.CheckRefused("run echo.armnn -i absent.npy", {"absent.npy", "No such file"});
}

}  // namespace
}  // namespace clfuse::test
