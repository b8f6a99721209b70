// Reads the outputs of MediaPipe's short-range face detector.
#pragma once

#include <algorithm>
#include <clfuse/frame.hpp>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <vector>

namespace example {

// Of the detector's input.
constexpr float kDetectorSide = 128;

struct Face {
  float score;
  // In pixels of the detector's input.
  clfuse::Box box;
};

// The area that two boxes share, over the area that they cover.
inline float Overlap(const clfuse::Box& a, const clfuse::Box& b) {
  const float width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const float height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  const float shared = std::max(width, 0.0F) * std::max(height, 0.0F);
  return shared / (a.width * a.height + b.width * b.height - shared);
}

// The likeliest comes first. The detector scores 896 anchors: two in each cell of a 16x16 grid, then six in
// each cell of an 8x8 grid. Each anchor's 16 numbers start with a box around the cell's centre.
inline std::vector<Face> DecodeFaces(const std::vector<float>& numbers, const std::vector<float>& logits) {
  constexpr size_t kAnchors = 896, kFineAnchors = 512, kNumbers = 16;
  if (logits.size() != kAnchors || numbers.size() != kAnchors * kNumbers)
    throw std::runtime_error("this model is not the face detector");
  std::vector<Face> candidates, faces;
  for (size_t i = 0; i < kAnchors; ++i) {
    if (!(logits[i] > 0)) continue;
    const size_t grid = i < kFineAnchors ? 16 : 8, cell = i < kFineAnchors ? i / 2 : (i - kFineAnchors) / 6;
    const auto centre = [&](size_t index) { return (index + 0.5F) * kDetectorSide / grid; };
    const float* const box = &numbers[i * kNumbers];
    candidates.push_back({1 / (1 + std::exp(-logits[i])),
                          {centre(cell % grid) + box[0] - box[2] / 2,
                           centre(cell / grid) + box[1] - box[3] / 2, box[2], box[3]}});
  }
  std::ranges::sort(candidates, std::greater(), &Face::score);
  for (const Face& face : candidates) {
    const auto hides = [&](const Face& better) { return Overlap(face.box, better.box) > 0.3F; };
    if (std::ranges::none_of(faces, hides)) faces.push_back(face);
  }
  return faces;
}

}  // namespace example
