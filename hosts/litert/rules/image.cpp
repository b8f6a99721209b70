// Pools, resizes and detection.

#include <flatbuffers/flexbuffers.h>

#include "hosts/litert/node.hpp"
#include "hosts/litert/rules/window.hpp"
#include "ops/detection.hpp"
#include "ops/pooling.hpp"
#include "ops/resize.hpp"

namespace clfuse::litert {
namespace {

template <ops::PoolOp kOp>
void LowerPool(Builder& b, const Node& node) {
  const auto p = node.Params<abi::PoolParams>();
  ops::PoolOptions options = {.window = PlanarWindow(p.sliding), .padding = Translate(p.sliding.padding)};
  options.window[0].size = p.filter_height;
  options.window[1].size = p.filter_width;
  const Value x = node.Input();
  node.Give(Pool(b, kOp, x, options, x.type), p.activation);
}

template <ops::Interpolation kInterpolation>
void LowerResize(Builder& b, const Node& node) {
  using ops::Sampling;
  const auto p = node.Params<abi::ResizeBilinearParams>();
  Require(!p.align_corners || !p.half_pixel_centers, "align_corners and half_pixel_centers are both set");
  const Value x = node.Input();
  x.RequireRank(4);
  node.Input(1).RequireCount(2);
  const Shape size = node.Integers(1);
  ops::ResizeOptions options = {.axes = {{1, size[0]}, {2, size[1]}}, .interpolation = kInterpolation};
  if (p.half_pixel_centers)
    options.sampling =
        kInterpolation == ops::Interpolation::kNearest ? Sampling::kPixelCenter : Sampling::kHalfPixel;
  if (p.align_corners) {
    options.sampling = Sampling::kAlignCorners;
    options.nearest = ops::Rounding::kHalfAwayFromZero;
  }
  node.Give(Resize(b, x, options, x.type));
}

void LowerDetection(Builder& b, const Node& node) {
  constexpr int32_t kDefaultDetectionsPerClass = 100;
  const auto bytes = node.CustomOptions();
  Require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size()), "its options are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes.data(), bytes.size()).AsMap();
  const flexbuffers::Reference per_class = map["detections_per_class"];
  ops::DetectionOptions options = {
      .classes = map["num_classes"].AsInt32(),
      .max_detections = map["max_detections"].AsInt32(),
      .per_class = map["use_regular_nms"].AsBool(),
      .detections_per_class = per_class.IsNull() ? kDefaultDetectionsPerClass : per_class.AsInt32(),
      .classes_per_detection = map["max_classes_per_detection"].AsInt32(),
      .score_threshold = map["nms_score_threshold"].AsFloat(),
      .iou_threshold = map["nms_iou_threshold"].AsFloat(),
      .y_scale = map["y_scale"].AsFloat(),
      .x_scale = map["x_scale"].AsFloat(),
      .height_scale = map["h_scale"].AsFloat(),
      .width_scale = map["w_scale"].AsFloat()};
  options.rows = options.max_detections * options.classes_per_detection;
  const ops::Detections found = Detect(b, node.Input(0), node.Input(1), node.Input(2), options);
  node.GiveAll({found.boxes, found.classes, found.scores, found.count});
}

template <bool kWithScores>
void LowerSuppression(Builder& b, const Node& node) {
  const std::optional<float> sigma = kWithScores ? b.KnownScalar(node.Input(5)) : 0.0F;
  Require(sigma.has_value(), "its sigma is known only when the model runs");
  const auto [positions, scores, count] = SuppressNonMaxima(
      b, node.Input(0), node.Input(1), {node.Input(3), node.Input(4), node.Integer(2), *sigma});
  node.GiveAll(kWithScores ? std::vector{positions, scores, count} : std::vector{positions, count});
}

}  // namespace

Rules ImageRules() {
  return {
      {"AVERAGE_POOL_2D", LowerPool<ops::PoolOp::kAverage>},
      {"L2_POOL_2D", LowerPool<ops::PoolOp::kRootMeanSquare>},
      {"MAX_POOL_2D", LowerPool<ops::PoolOp::kMax>},
      {"NON_MAX_SUPPRESSION_V4", LowerSuppression<false>},
      {"NON_MAX_SUPPRESSION_V5", LowerSuppression<true>},
      {"RESIZE_BILINEAR", LowerResize<ops::Interpolation::kLinear>},
      {"RESIZE_NEAREST_NEIGHBOR", LowerResize<ops::Interpolation::kNearest>},
      {"custom TFLite_Detection_PostProcess", LowerDetection},
  };
}

}  // namespace clfuse::litert
