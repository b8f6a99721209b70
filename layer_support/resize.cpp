// Bilinear and nearest-neighbour resizing.

#include <algorithm>
#include <cmath>

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

// Where the output positions of one axis sample the input. The positions depend on how floats round, so they
// are worked out here, with CpuRef's operations, and not on the device.
class ResizeAxis {
 public:
  ResizeAxis(ir::Graph& graph, const armnn::ResizeDescriptor& descriptor, int64_t input, int64_t output)
      : input_(input), output_(output) {
    constexpr int64_t kLargest = 1 << 24;  // Up to here, floats hold every position.
    Require(output >= 1 && std::max(input, output) <= kLargest,
            "an axis goes from {} to {} elements, not 1 to {}", input, output, kLargest);
    const bool nearest = descriptor.m_Method == armnn::ResizeMethod::NearestNeighbor;
    const int64_t corner = descriptor.m_AlignCorners && output > 1 ? 1 : 0;
    const float step = static_cast<float>(input - corner) / static_cast<float>(output - corner);
    const float center = descriptor.m_HalfPixelCenters ? 0.5F : 0.0F;
    const auto last = static_cast<float>(input - 1);

    proportional_ = input * output <= INT32_MAX;
    std::vector<float> rows;
    for (int64_t position = 0; position < output; ++position) {
      const float source = (static_cast<float>(position) + center) * step - (nearest ? 0.0F : center);
      const float whole = nearest && descriptor.m_AlignCorners ? std::round(source) : std::floor(source);
      const float low = std::clamp(whole, 0.0F, last);
      const float high = std::clamp(descriptor.m_HalfPixelCenters ? std::ceil(source) : low + 1, 0.0F, last);
      rows.insert(rows.end(), {low, high, source - whole});
      proportional_ = proportional_ && static_cast<int64_t>(low) == position * input / output;
    }
    table_ = AddTable(graph, {output, 3}, std::move(rows));
  }

  Expr Low(const Expr& position) const {
    return proportional_ ? FloorDiv(position * input_, output_) : ToInt(table_({position, 0}));
  }
  Expr High(const Expr& position) const { return ToInt(table_({position, 1})); }
  Expr Blend(const Expr& position, const Expr& low, const Expr& high) const {
    const Expr weight = table_({position, 2});
    return weight * high + (1.0F - weight) * low;
  }

 private:
  int64_t input_;
  int64_t output_;
  // Whether a formula gives the same low positions as the table.
  bool proportional_ = false;
  Tensor table_;
};

void LowerResize(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::ResizeDescriptor>();
  Require(!d.m_AlignCorners || !d.m_HalfPixelCenters, "AlignCorners and HalfPixelCenters are both set");
  const Operand image = layer.Input();
  image.RequireRank(4);
  const size_t row = Layout(d.m_DataLayout, 4).SpatialAxes()[0];
  const size_t column = row + 1;
  const Shape shape = With(With(image.Extents(), row, d.m_TargetHeight), column, d.m_TargetWidth);
  layer.RequireOutputShape(shape);  // Before the tables, which are as long as its axes.
  const ResizeAxis y(layer.Graph(), d, image.Extents()[row], d.m_TargetHeight);
  const ResizeAxis x(layer.Graph(), d, image.Extents()[column], d.m_TargetWidth);

  switch (d.m_Method) {
    case armnn::ResizeMethod::NearestNeighbor:
      layer.Move(image, shape, [&](const Index& at) {
        return With(With(at, row, y.Low(at[row])), column, x.Low(at[column]));
      });
      return;
    case armnn::ResizeMethod::Bilinear:
      layer.Compute(shape, [&](const Index& at) {
        const auto along_row = [&](const Expr& source_row) {
          const Index source = With(at, row, source_row);
          return x.Blend(at[column], image(With(source, column, x.Low(at[column]))),
                         image(With(source, column, x.High(at[column]))));
        };
        return y.Blend(at[row], along_row(y.Low(at[row])), along_row(y.High(at[row])));
      });
      return;
  }
  FailUnknown("resize method", d.m_Method);
}

}  // namespace

Rules ResizeRules() { return {{armnn::LayerType::Resize, LowerResize}}; }

}  // namespace clfuse::lowering
