// The program behind scripts/demo.
//
//   find_face MODEL PHOTO RESULT.png   draws a box around the face that MediaPipe's detector finds
//   find_face                          runs a built-in network with seeded weights instead

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "examples/camera/faces.hpp"
#include "support/error.hpp"
#include "tools/commands/judge.hpp"
#include "tools/data/image.hpp"
#include "tools/data/inputs.hpp"
#include "tools/hosts/open.hpp"
#include "tools/hosts/session.hpp"
#include "tools/output/text.hpp"

namespace clfuse::tools {
namespace {

// In pixels of the photograph, by its centre.
struct Face {
  double score;
  double x;
  double y;
  double width;
  double height;
};

Face BestFace(const std::vector<Tensor>& outputs, const Image& photo, const std::string& photo_file) {
  const std::vector<double> numbers = RealValues(outputs.front()), logits = RealValues(outputs.back());
  const std::vector<example::Face> faces =
      example::DecodeFaces({numbers.begin(), numbers.end()}, {logits.begin(), logits.end()});
  if (faces.empty()) Fail("there is no face in {}", photo_file);
  const auto& [score, box] = faces.front();
  const double across = photo.width / example::kDetectorSide, down = photo.height / example::kDetectorSide;
  return {score, (box.x + box.width / 2) * across, (box.y + box.height / 2) * down, box.width * across,
          box.height * down};
}

void DrawBox(const Face& face, Image& photo) {
  constexpr uint8_t kGreen[] = {40, 230, 90};
  const double half_line = std::max(1, photo.width / 250);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      const double outside =
          std::max(std::abs(x - face.x) - face.width / 2, std::abs(y - face.y) - face.height / 2);
      for (int channel = 0; channel < 3 && std::abs(outside) < half_line; ++channel)
        photo.pixels[photo.Index(x, y) + channel] = kGreen[channel] * photo.white / UINT8_MAX;
    }
  }
}

// Runs the model, says how it went, and returns the outputs.
std::vector<Tensor> Demonstrate(const std::string& argument, const InputOptions& files) {
  const std::unique_ptr<Model> model = OpenModel(FindModels(argument).front(), {});
  const Target target{.backends = {"GpuAcc"}};
  const std::vector<Tensor> inputs = ReadInputs(model->outline().inputs, files);
  std::vector<Tensor> outputs;
  {
    Session session(*model, inputs, target);
    const Timing timing = Measure(session, 200, 3);
    outputs = session.Outputs();
    fmt::print("Model     {}, in {}\nDevice    {}\nFusion    {} layers in {} kernel launches\n",
               Printable(model->name()), model->host().title, Printable(session.Device()),
               model->outline().layers.size(), session.report().value("launches", 0));
    fmt::print("Latency   {} ms, the median of {} runs, after a load of {} ms\n",
               FormatNumber(timing.median_ms), timing.runs, FormatNumber(session.load_ms()));
  }
  const std::string_view cpu = model->host().cpu;
  fmt::print("CPU       {} ms on {}\n", FormatNumber(MeasureCpu(*model, inputs, target, 200, 1)), cpu);
  const double error = LargestError(outputs, OutputsOn(*model, inputs, target.Reference()));
  fmt::print("Distance  {:.1e} from {} (relative L2)\n", error, cpu);
  if (error > FloatTolerance(*model, target))
    Fail("the outputs differ from those of {}; `clfuse check` finds the layer", cpu);
  return outputs;
}

void FindFace(const std::string& model, const std::string& photo_file, const std::string& result_file) {
  Image photo = DecodeImage(ReadFile(photo_file), 3);
  const Face face = BestFace(Demonstrate(model, {.files = {photo_file}}), photo, photo_file);
  DrawBox(face, photo);
  WriteFile(result_file, EncodePng(photo));
  fmt::print("Face      score {:.2f}, {:.0f}x{:.0f} pixels centred at {:.0f},{:.0f}\nPicture   {}\n",
             face.score, face.width, face.height, face.x, face.y, Printable(result_file));
}

}  // namespace
}  // namespace clfuse::tools

int main(int argc, char** argv) {
  try {
    if (argc == 4) {
      clfuse::tools::FindFace(argv[1], argv[2], argv[3]);
    } else if (argc == 1) {
      clfuse::tools::Demonstrate("builtin:mobilenet_v2", {});
    } else {
      clfuse::Fail("usage: find_face [MODEL PHOTO RESULT.png]");
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "find_face: {}\n", clfuse::tools::Printable(error.what()));
    return 1;
  }
}
