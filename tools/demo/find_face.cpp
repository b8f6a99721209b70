// The program behind scripts/demo.
//
//   find_face MODEL PHOTO RESULT.png   draws a box around the face that MediaPipe's detector finds
//   find_face                          runs a built-in network with seeded weights instead

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/error.hpp"
#include "tools/data/image.hpp"
#include "tools/data/inputs.hpp"
#include "tools/output/text.hpp"
#include "tools/session.hpp"

namespace clfuse::tools {
namespace {

// In pixels of the photograph.
struct Face {
  double score;
  double x;
  double y;
  double width;
  double height;
};

// The detector scores 896 anchors: two in each cell of a 16x16 grid, then six in each cell of an 8x8 grid.
// Each anchor's 16 numbers start with a box, relative to the cell's centre, in pixels of the 128x128 input.
Face BestFace(const std::vector<Tensor>& outputs, const Image& photo) {
  constexpr size_t kAnchors = 896, kFineAnchors = 512, kNumbers = 16;
  constexpr double kInputSize = 128;
  const std::vector<double> boxes = RealValues(outputs.front()), logits = RealValues(outputs.back());
  if (logits.size() != kAnchors || boxes.size() != kAnchors * kNumbers)
    Fail("this model is not the face detector");

  const size_t best = std::ranges::max_element(logits) - logits.begin();
  const size_t grid = best < kFineAnchors ? 16 : 8,
               cell = best < kFineAnchors ? best / 2 : (best - kFineAnchors) / 6;
  const size_t column = cell % grid, row = cell / grid;
  const double* box = &boxes[best * kNumbers];
  return {.score = 1 / (1 + std::exp(-logits[best])),
          .x = ((column + 0.5) / grid + box[0] / kInputSize) * photo.width,
          .y = ((row + 0.5) / grid + box[1] / kInputSize) * photo.height,
          .width = box[2] / kInputSize * photo.width,
          .height = box[3] / kInputSize * photo.height};
}

void DrawBox(const Face& face, Image& photo) {
  constexpr uint8_t kGreen[] = {40, 230, 90};
  const double half_line = std::max(1, photo.width / 250);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      const double outside =
          std::max(std::abs(x - face.x) - face.width / 2, std::abs(y - face.y) - face.height / 2);
      if (std::abs(outside) < half_line) std::ranges::copy(kGreen, &photo.pixels[photo.Index(x, y)]);
    }
  }
}

// Runs the model on GpuAcc alone, says how it went, and returns the outputs.
std::vector<Tensor> Demonstrate(const Model& model, const InputOptions& files) {
  const Target target{.backends = {"GpuAcc"}};
  const std::vector<Tensor> inputs = ReadInputs(model.inputs(), files);
  std::vector<Tensor> outputs;
  {
    Session session(model, inputs, target);
    const Timing timing = Measure(session, 200, 3);
    outputs = session.outputs();
    fmt::print("Model     {}\nDevice    {}\nFusion    {} layers in {} kernel launches\n",
               Printable(model.name()), Printable(session.Device()), model.layers().size(),
               session.report().value("launches", 0));
    fmt::print("Latency   {} ms, the median of {} runs, after a load of {} ms\n",
               FormatNumber(timing.median_ms), timing.runs, FormatNumber(session.load_ms()));
  }
  const double error = LargestError(outputs, ReferenceOutputs(model, inputs, target));
  fmt::print("Distance  {:.1e} from CpuRef (relative L2)\n", error);
  if (error > DefaultTolerance(model, target))
    Fail("the outputs differ from CpuRef's; `clfuse check` finds the layer");
  return outputs;
}

void FindFace(const std::string& model, const std::string& photo_file, const std::string& result_file) {
  Image photo = DecodeImage(ReadFile(photo_file), 3);
  const Face face = BestFace(Demonstrate(Model(model, {}), {.files = {photo_file}}), photo);
  if (face.score < 0.5) Fail("there is no face in {}: the best score is {:.2f}", photo_file, face.score);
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
      clfuse::tools::Demonstrate({"builtin:mobilenet_v2", {}}, {});
    } else {
      clfuse::Fail("usage: find_face [MODEL PHOTO RESULT.png]");
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "find_face: {}\n", clfuse::tools::Printable(error.what()));
    return 1;
  }
}
