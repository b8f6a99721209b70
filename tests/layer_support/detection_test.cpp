#include <doctest/doctest.h>

#include <numeric>

#include "tests/layer_support/cases.hpp"

namespace clfuse::test {
namespace {

armnn::DetectionPostProcessDescriptor Detector(unsigned classes, unsigned detections, float threshold) {
  armnn::DetectionPostProcessDescriptor d;
  d.m_NumClasses = classes;
  d.m_MaxDetections = detections;
  d.m_NmsScoreThreshold = threshold;
  d.m_NmsIouThreshold = 0.3F;
  d.m_ScaleY = 10;
  d.m_ScaleX = 9;
  d.m_ScaleH = 5;
  d.m_ScaleW = 4;
  return d;
}

std::vector<Value> Detect(Trial& t, const armnn::DetectionPostProcessDescriptor& d, Value boxes, Value scores,
                          Data anchors) {
  const unsigned rows = d.m_MaxDetections * d.m_MaxClassesPerDetection;
  return t.Connect(t.net->AddDetectionPostProcessLayer(d, t.net.Hold(std::move(anchors))), {boxes, scores},
                   {Info({1, rows, 4}), Info({1, rows}), Info({1, rows}), Info({1})});
}

// CpuRef orders equal scores as its sort happens to, so all scores differ.
void DetectSeeded(Trial& t, const armnn::DetectionPostProcessDescriptor& d, unsigned boxes) {
  const armnn::TensorInfo info = Info({1, boxes, d.m_NumClasses + 1}, t.type, 1.0F / 256);
  std::vector<double> scores(info.GetNumElements());
  std::iota(scores.begin(), scores.end(), 0);
  for (size_t i = scores.size(); i > 1; --i) std::swap(scores[i - 1], scores[t.net.Random()() % i]);
  for (double& score : scores) score /= info.IsQuantized() ? 1 : 256;
  const Data anchors = Data::Random(Info({boxes, 4}, t.type, 1.0F / 256), t.net.Random(),
                                    info.IsQuantized() ? Interval{25, 125} : Interval{0.1, 0.5});
  const Value codes = t.In({1, boxes, 4});
  for (const Value output : Detect(t, d, codes, t.net.Input(Data::Of(info, scores)), anchors))
    t.Check(output);
}

}  // namespace

Cases DetectionCases() {
  return {
      {"fast suppression",
       {kU8, kF32},
       [](Trial& t) { DetectSeeded(t, Detector(4, t.type == kU8 ? 7 : 60, 0.6F), 51); }},
      {"regular suppression",
       {kF16},
       [](Trial& t) {
         auto d = Detector(3, 9, 0.5F);
         d.m_UseRegularNms = true;
         d.m_DetectionsPerClass = 4;
         DetectSeeded(t, d, 63);
       }},
      {"two classes for each detection, and equal scores",
       {kF32},
       [](Trial& t) {
         auto d = Detector(3, 3, 0.1F);
         d.m_MaxClassesPerDetection = 2;
         const Value boxes = t.net.Input(Data::Of(Info({1, 3, 4}), {0}));
         const Value scores =
             t.net.Input(Data::Of(Info({1, 3, 4}), {1, 0.25, 0, 0.5, 1, 0.5, 0, 0, 1, 0.75, 0.75, 0}));
         const auto outputs =
             Detect(t, d, boxes, scores, Data::Of(Info({3, 4}), {1, 1, 2, 2, 1, 1.25, 2, 2, 9, 9, 2, 4}));
         t.net.Expect(outputs[0],
                      {8, 7, 10, 11, 8, 7, 10, 11, 0, 0, 2, 2, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0}, t.name);
         t.net.Expect(outputs[1], {0, 1, 2, 0, 0, 0}, t.name);
         t.net.Expect(outputs[2], {0.75, 0.75, 0.5, 0.25, 0, 0}, t.name);
         t.net.Expect(outputs[3], {2}, t.name);
       }},
  };
}

TEST_SUITE("recurrent") {
  TEST_CASE("detection post-processing") { CheckCases(DetectionCases()); }
}

}  // namespace clfuse::test
