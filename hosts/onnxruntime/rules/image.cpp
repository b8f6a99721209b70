#include <algorithm>
#include <cmath>

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/movement.hpp"
#include "ops/sampling.hpp"
#include "ops/unpooling.hpp"

namespace clfuse::ort {
namespace {

using ops::Interpolation;
using ops::Rounding;
using ops::Sampling;

auto PoolRule(ops::PoolOp op) {
  return [op](const Node& n) { return Pool(n.b, op, n.Narrow(0), PoolOptionsOf(n), n.Result()); };
}

Results MaxPool(const Node& n) {
  const Value x = n.Narrow(0);
  const Value peaks = Pool(n.b, ops::PoolOp::kMax, x, PoolOptionsOf(n), MovedType(x));
  if (!n.Wants(1)) return peaks;
  return {peaks, MaxPoolPositions(n.b, x, PoolOptionsOf(n), n.Flag("storage_order"))};
}

// As in ONNX Runtime and PyTorch, the positions count the elements of the result, whatever its shape.
Value MaxUnpoolRule(const Node& n) {
  const Value x = n.Input(0);
  Shape shape = x.Extents();
  const ops::Window window = WindowOf(n, SpatialAxesOf(x).size());
  for (size_t i = 0; i < window.size(); ++i) {
    const int64_t span = window[i].Span();
    shape[i + 2] = (shape[i + 2] - 1) * window[i].stride + span - window[i].pad_before - window[i].pad_after;
  }
  if (n.Has(2)) shape = n.KnownInts(2);
  n.CheckIndices(n.Input(1), {ir::ElementCount(shape)});
  return MaxUnpool(n.b, x, n.Input(1), shape);
}

Value Col2Im(const Node& n) {
  const Ints block = n.KnownInts(2);
  ops::Window window = WindowOf(n, block.size());
  for (size_t axis = 0; axis < block.size(); ++axis) window[axis].size = block[axis];
  return FoldColumns(n.b, n.Input(0), n.KnownInts(1), window, n.Result());
}

Interpolation InterpolationOf(const Node& n) {
  using enum Interpolation;
  return n.Choice<Interpolation>("mode", {{"nearest", kNearest},
                                          {"linear", kLinear},
                                          {"bilinear", kLinear},
                                          {"cubic", kCubic},
                                          {"bicubic", kCubic}});
}

int64_t ScaledExtent(float extent) {
  Require(extent >= 0 && extent <= static_cast<float>(ir::kMaxElements), "an axis would have {} elements",
          extent);
  return static_cast<int64_t>(extent);
}

// Sets the extents from `scales`, or if that is empty both from `sizes`.
void SetExtents(const Node& n, const Shape& input, const std::vector<float>& scales, const Ints& sizes,
                std::vector<ops::ResizedAxis>& axes) {
  Require(scales.size() + sizes.size() == axes.size() && (scales.empty() || sizes.empty()),
          "there are {} scales and {} sizes for {} axes", scales.size(), sizes.size(), axes.size());
  const auto extent_of = [&](const ops::ResizedAxis& axis) { return static_cast<float>(input[axis.axis]); };
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].extent = sizes.empty() ? ScaledExtent(scales[i] * extent_of(axes[i])) : sizes[i];
    axes[i].scale = sizes.empty() ? scales[i] : static_cast<float>(sizes[i]) / extent_of(axes[i]);
  }
  enum class Policy : uint8_t { kStretch, kNotLarger, kNotSmaller };
  const auto policy = n.Choice<Policy>("keep_aspect_ratio_policy", {{"stretch", Policy::kStretch},
                                                                    {"not_larger", Policy::kNotLarger},
                                                                    {"not_smaller", Policy::kNotSmaller}});
  if (sizes.empty() || policy == Policy::kStretch) return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &ops::ResizedAxis::scale);
  for (ops::ResizedAxis& axis : axes) {
    axis.scale = policy == Policy::kNotLarger ? least.scale : most.scale;
    axis.extent = ScaledExtent(std::round(*axis.scale * extent_of(axis)));
  }
}

std::vector<ops::ResizedAxis> ResizedAxesOf(const Node& n, const Value& x) {
  std::vector<ops::ResizedAxis> axes;
  for (const int64_t axis : n.List("axes")) axes.push_back({ops::ResolveAxis(axis, x.Extents())});
  if (!axes.empty()) return axes;
  for (size_t axis = 0; axis < x.Rank(); ++axis) axes.push_back({axis});
  return axes;
}

// Also Resize of opset 10.
Value Upsample(const Node& n) {
  ops::ResizeOptions options = {.interpolation = InterpolationOf(n)};
  Value x = n.Input(0);
  options.axes = ResizedAxesOf(n, x);
  SetExtents(n, x.Extents(), n.Has(1) ? n.KnownFloats(1) : n.Required<std::vector<float>>("scales"), {},
             options.axes);
  if (options.interpolation != Interpolation::kNearest) return Resize(n.b, x, options, n.Result());
  // ONNX Runtime rounds up along an axis that shrinks.
  for (const ops::ResizedAxis& axis : options.axes)
    x = Resize(n.b, x, {.axes = {axis}, .nearest = *axis.scale < 1 ? Rounding::kUp : Rounding::kDown},
               n.Result());
  return x;
}

Value ResizeRule(const Node& n) {
  if (n.Version() < 11) return Upsample(n);
  ops::ResizeOptions options = {
      .interpolation = InterpolationOf(n),
      .sampling = n.Choice<Sampling>("coordinate_transformation_mode",
                                     {{"half_pixel", Sampling::kHalfPixel},
                                      {"half_pixel_symmetric", Sampling::kHalfPixelSymmetric},
                                      {"pytorch_half_pixel", Sampling::kHalfPixelOrZero},
                                      {"tf_half_pixel_for_nn", Sampling::kPixelCenter},
                                      {"align_corners", Sampling::kAlignCorners},
                                      {"asymmetric", Sampling::kAsymmetric},
                                      {"tf_crop_and_resize", Sampling::kRegion}}),
      .nearest = n.Choice<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::kHalfDown},
                                                     {"round_prefer_ceil", Rounding::kHalfUp},
                                                     {"floor", Rounding::kDown},
                                                     {"ceil", Rounding::kUp}}),
      .cubic_coefficient = n.Float("cubic_coeff_a", -0.75F),
      .antialias = n.Flag("antialias"),
      .exclude_outside = n.Flag("exclude_outside"),
      .outside = n.Float("extrapolation_value", 0)};
  const Value x = n.Input(0);
  std::vector<ops::ResizedAxis>& axes = options.axes = ResizedAxesOf(n, x);
  SetExtents(n, x.Extents(), n.Has(2) ? n.KnownFloats(2) : std::vector<float>(),
             n.AttributeOrInput("sizes", 3), axes);
  if (options.sampling == Sampling::kRegion) {
    n.Narrow(1).RequireCount(2 * std::ssize(axes));
    const std::vector<float> region = n.KnownFloats(1);
    for (size_t i = 0; i < axes.size(); ++i) {
      axes[i].region_begin = region[i];
      axes[i].region_end = region[axes.size() + i];
    }
  } else {
    std::erase_if(axes, [](const ops::ResizedAxis& axis) { return axis.scale == 1.0F; });
  }
  return Resize(n.b, x, options, n.Result());
}

Value GridSampleRule(const Node& n) {
  using Outside = ops::GridSampleOptions::Outside;
  const auto outside = n.Choice<Outside>(
      "padding_mode",
      {{"zeros", Outside::kZeros}, {"border", Outside::kBorder}, {"reflection", Outside::kReflection}});
  return GridSample(n.b, n.Input(0), n.Input(1), {InterpolationOf(n), outside, n.Flag("align_corners")},
                    n.Result());
}

Value AffineGridRule(const Node& n) {
  const Ints size = n.KnownInts(1);
  Require(size.size() > 2, "the size {} is not that of an image", ops::Describe(size));
  return AffineGrid(n.b, n.Input(0), ops::Part(size, 2, size.size()), n.Flag("align_corners"), n.Result());
}

Value RoiAlignRule(const Node& n) {
  const ops::RoiAlignOptions options = {
      .height = n.Int("output_height", 1),
      .width = n.Int("output_width", 1),
      .samples = n.Int("sampling_ratio", 0),
      .scale = n.Float("spatial_scale", 1),
      .half_pixel = n.Choice<bool>("coordinate_transformation_mode",
                                   {{"output_half_pixel", false}, {"half_pixel", true}}),
      .maximum = n.Choice<bool>("mode", {{"avg", false}, {"max", true}})};
  Value pooled = RoiAlign(n.b, n.Input(0), n.Input(1), n.Input(2), options, n.Result());
  n.CheckIndices(n.Input(2), {n.Narrow(0).Extents()[0]});
  return pooled;
}

}  // namespace

Rules ImageRules() {
  return {
      {"AffineGrid", AffineGridRule, {1}},
      {"AveragePool", PoolRule(ops::PoolOp::kAverage)},
      {"Col2Im", Col2Im, {1, 2}},
      {"GridSample", GridSampleRule},
      {"LpPool", PoolRule(ops::PoolOp::kNorm)},
      {"MaxPool", MaxPool},
      {"MaxUnpool", MaxUnpoolRule, {2}},
      {"Resize", ResizeRule, {1, 2, 3}},
      {"RoiAlign", RoiAlignRule},
      {"Upsample", Upsample, {1}},
  };
}

}  // namespace clfuse::ort
