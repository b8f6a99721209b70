// Layers on images: pools, resizing and detection.

#include <algorithm>

#include "layer_support/layer.hpp"
#include "ops/detection.hpp"
#include "ops/pooling.hpp"
#include "ops/resize.hpp"

namespace clfuse::lowering {
namespace {

template <typename Descriptor>
void GivePool(Builder& b, Layer& layer, const Descriptor& d, ops::Window window) {
  using enum armnn::PoolingAlgorithm;
  using enum ops::PoolOp;
  const auto op = Translate<ops::PoolOp>("pooling algorithm", d.m_PoolType,
                                         {{Max, kMax}, {Average, kAverage}, {L2, kRootMeanSquare}});
  window.push_back({d.m_PoolHeight, d.m_StrideY, 1, d.m_PadTop, d.m_PadBottom});
  window.push_back({d.m_PoolWidth, d.m_StrideX, 1, d.m_PadLeft, d.m_PadRight});
  // Strides of 0 ask for a single window.
  if (std::ranges::all_of(window, [](const ops::WindowAxis& axis) { return axis.stride == 0; })) {
    for (ops::WindowAxis& axis : window) axis.stride = ir::kMaxElements - 1;
  }
  const ops::PoolOptions options = {
      .window = window,
      .layout = LayoutOf(d.m_DataLayout),
      .ceil_mode = d.m_OutputShapeRounding == armnn::OutputShapeRounding::Ceiling,
      .count_padding = d.m_PaddingMethod == armnn::PaddingMethod::IgnoreValue};
  layer.Give(Pool(b, op, layer.Input(), options, layer.OutputType()));
}

void LowerPooling2d(Builder& b, Layer& layer) {
  GivePool(b, layer, layer.Descriptor<armnn::Pooling2dDescriptor>(), {});
}

void LowerPooling3d(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Pooling3dDescriptor>();
  GivePool(b, layer, d, {{d.m_PoolDepth, d.m_StrideZ, 1, d.m_PadFront, d.m_PadBack}});
}

void LowerResize(Builder& b, Layer& layer) {
  using enum ops::Interpolation;
  using ops::Sampling;
  const auto& d = layer.Descriptor<armnn::ResizeDescriptor>();
  Require(!d.m_AlignCorners || !d.m_HalfPixelCenters, "AlignCorners and HalfPixelCenters are both set");
  const Value x = layer.Input();
  x.RequireRank(4);
  const Axes axes = ops::ImageAxes(LayoutOf(d.m_DataLayout), 4).Spatial();
  // Before the tables are made, which are as long as the output's axes.
  layer.RequireOutputShape(
      ops::With(ops::With(x.Extents(), axes[0], d.m_TargetHeight), axes[1], d.m_TargetWidth));
  ops::ResizeOptions options = {.axes = {{axes[0], d.m_TargetHeight}, {axes[1], d.m_TargetWidth}}};
  options.interpolation = Translate<ops::Interpolation>(
      "resize method", d.m_Method,
      {{armnn::ResizeMethod::NearestNeighbor, kNearest}, {armnn::ResizeMethod::Bilinear, kLinear}});
  if (d.m_HalfPixelCenters)
    options.sampling = options.interpolation == kNearest ? Sampling::kPixelCenter : Sampling::kHalfPixel;
  if (d.m_AlignCorners) {
    options.sampling = Sampling::kAlignCorners;
    options.nearest = ops::Rounding::kHalfAwayFromZero;
  }
  layer.Give(Resize(b, x, options, layer.OutputType()));
}

void LowerDetection(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::DetectionPostProcessDescriptor>();
  const ops::DetectionOptions options = {.classes = d.m_NumClasses,
                                         .max_detections = d.m_MaxDetections,
                                         .rows = ir::ElementCount(layer.OutputShape(1)),
                                         .per_class = d.m_UseRegularNms,
                                         .detections_per_class = d.m_DetectionsPerClass,
                                         .classes_per_detection = d.m_MaxClassesPerDetection,
                                         .score_threshold = d.m_NmsScoreThreshold,
                                         .iou_threshold = d.m_NmsIouThreshold,
                                         .y_scale = d.m_ScaleY,
                                         .x_scale = d.m_ScaleX,
                                         .height_scale = d.m_ScaleH,
                                         .width_scale = d.m_ScaleW};
  const ops::Detections found =
      Detect(b, layer.Input(0, "the box tensor"), layer.Input(1, "the score tensor"),
             layer.Input(2, "the anchor tensor"), options);
  layer.Give(found.boxes, 0);
  layer.Give(found.classes, 1);
  layer.Give(found.scores, 2);
  layer.Give(found.count, 3);
}

}  // namespace

Rules ImageRules() {
  using armnn::LayerType;
  return {
      {LayerType::DetectionPostProcess, LowerDetection},
      {LayerType::Pooling2d, LowerPooling2d},
      {LayerType::Pooling3d, LowerPooling3d},
      {LayerType::Resize, LowerResize},
  };
}

}  // namespace clfuse::lowering
