// Finds faces in a camera's frames, which it takes as dma-bufs, or in a file of raw frames.
//
//   camera_faces MODEL SOURCE [FORMAT WIDTH HEIGHT [FRAMES]]
//   camera_faces .deps/demo/face_detection_short_range.tflite /dev/video0 YUYV 640 480
//
// scripts/demo fetches the model. FORMAT is a code of Video4Linux.
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <charconv>
#include <clfuse/camera.hpp>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "faces.hpp"
#include "video_device.hpp"

namespace {

class Detector {
 public:
  Detector(armnn::IRuntime& runtime, const char* model, const clfuse::FrameFormat& format)
      : id_(Load(runtime, model)),
        converter_(runtime, format, input_.second,
                   {.letterbox = true, .mean = {127.5, 127.5, 127.5}, .deviation = {127.5, 127.5, 127.5}}) {}

  size_t FrameBytes() const { return converter_.FrameBytes(); }

  void PrintFaces(size_t number, const clfuse::Frame& frame) {
    converter_.Run(frame, id_, input_.first, outputs_);
    const std::vector<example::Face> faces = example::DecodeFaces(results_.front(), results_.back());
    std::printf("frame %zu:%s", number, faces.empty() ? " no face" : "");
    for (const example::Face& face : faces) {
      const clfuse::Box box = converter_.ToFrame(face.box);
      std::printf(" %.0fx%.0f at %.0f,%.0f (%.2f)", box.width, box.height, box.x, box.y, face.score);
    }
    std::puts("");
    std::fflush(stdout);
  }

 private:
  armnn::NetworkId Load(armnn::IRuntime& runtime, const char* model) {
    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    const armnn::INetworkPtr network = parser->CreateNetworkFromBinaryFile(model);
    input_ = parser->GetNetworkInputBindingInfo(0, parser->GetSubgraphInputTensorNames(0).at(0));
    for (const std::string& name : parser->GetSubgraphOutputTensorNames(0)) {
      const auto [binding, info] = parser->GetNetworkOutputBindingInfo(0, name);
      outputs_.push_back({binding, {info, results_.emplace_back(info.GetNumElements()).data()}});
    }
    armnn::NetworkId id = 0;
    std::string error;
    if (runtime.LoadNetwork(id, armnn::Optimize(*network, {"GpuAcc"}, runtime.GetDeviceSpec()), error) !=
        armnn::Status::Success) {
      throw std::runtime_error(error);
    }
    return id;
  }

  armnn::BindingPointInfo input_;
  std::deque<std::vector<float>> results_;
  armnn::OutputTensors outputs_;
  armnn::NetworkId id_;
  clfuse::FrameConverter converter_;
};

unsigned Count(const std::string& text) {
  unsigned count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || *end != '\0') throw std::runtime_error("'" + text + "' is not a count");
  return count;
}

void Play(Detector& detector, const std::string& path, size_t frames) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot open " + path);
  std::vector<char> frame(detector.FrameBytes());
  for (size_t number = 0; number < frames && file.peek() != EOF; ++number) {
    file.read(frame.data(), static_cast<std::streamsize>(frame.size()));
    detector.PrintFaces(number, {frame.data(), static_cast<size_t>(file.gcount())});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 6 && argc != 7)
    throw std::runtime_error("usage: camera_faces MODEL SOURCE [FORMAT WIDTH HEIGHT [FRAMES]]");
  const std::string source = argv[2], code = argc > 3 ? argv[3] : "YUYV";
  const unsigned width = argc > 3 ? Count(argv[4]) : 640, height = argc > 3 ? Count(argv[5]) : 480;
  const size_t frames = argc > 6 ? Count(argv[6]) : SIZE_MAX;
  if (!std::filesystem::exists(source)) throw std::runtime_error("there is no camera or file " + source);

  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  const armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);
  if (std::filesystem::is_character_file(source)) {
    example::VideoDevice camera(source, code, width, height);
    Detector detector(*runtime, argv[1], camera.Format());
    for (size_t number = 0; number < frames; ++number)
      camera.Capture([&](int dma_buf) { detector.PrintFaces(number, clfuse::Frame(dma_buf)); });
  } else {
    Detector detector(*runtime, argv[1], {example::PixelFormatOf(code), width, height});
    Play(detector, source, frames);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
