#include <deque>

#include "tests/camera/fixture.hpp"
#include "tests/harness/session.hpp"

namespace clfuse::test {
namespace {

const FrameFormat kFullHd{PixelFormat::kNv12, 1920, 1080, {{{2048, 0}, {2048, 2048 * 1088}}}, true};
const FrameFormat kSmall{PixelFormat::kNv12, 160, 90, {{{192, 0}, {192, 192 * 90}}}};
const FrameConversion kLetterbox{.letterbox = true, .fill = 114};
// Its size is no multiple of a cache line.
const armnn::TensorInfo kInput({1, 111, 112, 3}, armnn::DataType::QAsymmU8, 1, 0);

// A model of one launch, whose output shows what it was given.
struct Echo {
  explicit Echo(Application& app) {
    Network network;
    network.Output(network.Add(network->AddDequantizeLayer(), {network.Input(kInput)}, seen.info));
    app.Load(network);
    id = app.Id();
  }

  armnn::OutputTensors Outputs() { return {{0, {seen.info, seen.bytes.data()}}}; }

  Data seen{{kInput.GetShape(), armnn::DataType::Float32},
            std::vector<std::byte>(4 * kInput.GetNumElements())};
  armnn::NetworkId id;
};

// Three dma-bufs, each with another picture.
struct Ring {
  explicit Ring(const FrameFormat& format) {
    for (int i = 0; i < 3; ++i) {
      const TestFrame frame(format, i);
      std::memcpy(buffers.emplace_back(Source::DmaBuf, frame.bytes.size()).Begin(), frame.bytes.data(),
                  frame.bytes.size());
      pictures.push_back(frame.decoded.Scaled(112, 63));
    }
  }

  void Check(FrameConverter& converter, Echo& model, size_t index) const {
    converter.Run(clfuse::Frame(buffers[index].Descriptor()), model.id, 0, model.Outputs());
    CHECK(Distance(model.seen, pictures[index], kLetterbox) <= kTolerance);
  }

  std::deque<Pages> buffers;
  std::vector<Picture> pictures;
};

TEST_CASE("a 1080p NV12 frame reaches the model in two more launches, and Arm's route copies no byte") {
  const Ring ring(kFullHd);
  StrictDriver driver("arm,mali");
  Application app;
  Echo model(app);
  FrameConverter converter(*app, kFullHd, kInput, kLetterbox);
  for (const size_t index : {0, 1, 2}) ring.Check(converter, model, index);
  for (const size_t index : {0, 2, 1}) {
    driver.ResetCounts();
    ring.Check(converter, model, index);
    CHECK(driver.calls("clEnqueueNDRangeKernel") <= 1 + 2);
    CHECK(driver.copied_bytes() == 0);
    CHECK_MESSAGE(driver.calls("clImportMemoryARM") == 2,
                  "only the result is imported anew, by both networks");
  }
}

TEST_CASE("on every route the model sees the frame that was passed, also with two converters") {
  const Ring ring(kSmall);
  for (const char* traits : {"", "khronos", "discrete"}) {
    INFO(std::string(traits));
    const StrictDriver driver(traits);
    Application app;
    Echo model(app);
    FrameConverter first(*app, kSmall, kInput, kLetterbox), second(*app, kSmall, kInput, kLetterbox);
    for (size_t number = 0; number < 8; ++number)
      ring.Check(number % 4 < 3 ? first : second, model, number % 3);
    first.Run({ring.buffers[0].Begin(), first.FrameBytes()}, model.id, 0, model.Outputs());
    CHECK(Distance(model.seen, ring.pictures[0], kLetterbox) <= kTolerance);
  }
}

TEST_CASE("without a device a dma-buf is refused, and a frame in memory runs on the next backend") {
  const Ring ring(kSmall);
  const ScopedVariables variables({{"CLFUSE_DEVICE", "no such device"}, {"CLFUSE_LOG_LEVEL", "off"}});
  const std::vector<armnn::BackendId> backends = {"GpuAcc", "CpuRef"};
  Application app({.backends = backends});
  Echo model(app);
  CHECK_THROWS_WITH(FrameConverter(*app, kSmall, kInput), Contains("no such device"));

  FrameConverter converter(*app, kSmall, kInput, kLetterbox, backends);
  CHECK_THROWS_WITH(converter.Convert(clfuse::Frame(ring.buffers[0].Descriptor())),
                    Contains("cannot import"));
  for (const size_t index : {1, 2}) {
    converter.Run({ring.buffers[index].Begin(), converter.FrameBytes()}, model.id, 0, model.Outputs());
    CHECK(Distance(model.seen, ring.pictures[index], kLetterbox) <= kTolerance);
  }
  FrameConverter other(*app, kSmall, Info({1, 8, 8, 3}), {}, backends);
  CHECK_THROWS_WITH(other.Run({ring.buffers[0].Begin(), other.FrameBytes()}, model.id, 0, model.Outputs()),
                    Contains("not the tensor"));
}

}  // namespace
}  // namespace clfuse::test
