// Maximum, average and L2 pooling in two and three dimensions.

#include <algorithm>

#include "layer_support/layer.hpp"
#include "layer_support/window.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::lowering {
namespace {

Shape PooledShape(const Shape& input, const Window& window, armnn::OutputShapeRounding rounding) {
  // Strides of 0 ask for a single window.
  const bool single =
      std::all_of(window.begin(), window.end(), [](const WindowAxis& axis) { return axis.stride == 0; });
  Shape shape = input;
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis axis = window[i];
    if (single) axis.stride = 1;
    const int64_t travel = axis.Travel(input[i + 1]);
    const int64_t last =
        rounding == armnn::OutputShapeRounding::Ceiling ? CeilDiv(travel, axis.stride) : travel / axis.stride;
    // The host drops a last window that starts behind the input.
    const bool dropped = last * axis.stride >= input[i + 1] + axis.pad_before;
    shape[i + 1] = single ? 1 : last + (dropped ? 0 : 1);
  }
  return shape;
}

// How many elements of the input, or of the padded input, the window at `at` covers.
Expr CoveredCount(const Shape& input, const Window& window, const Index& at, bool with_padding) {
  Expr count = 1;
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const Expr start = axis.Source(at[i + 1], 0);
    const Expr end = Min(start + axis.size, input[i + 1] + (with_padding ? axis.pad_after : 0));
    count = count * Max(end - (with_padding ? start : Max(start, 0)), 0);
  }
  return count;
}

// Whether the window at `at` holds more than padding. If it does not, the result is 0.
Expr TouchesInput(const Shape& input, const Window& window, const Index& at) {
  Expr touches = ir::BoolLiteral(true);
  for (size_t i = 0; i < window.size(); ++i) {
    const int64_t last_tap = window[i].size - 1;
    touches = touches && Within(window[i].Source(at[i + 1], last_tap), input[i + 1] + last_tap);
  }
  return touches;
}

void PoolMaximum(Layer& layer, const Layout& layout, const Operand& x, const Window& window,
                 const Shape& shape) {
  // Quantization keeps order, and a tap in the padding is clamped onto another tap of its window.
  const Operand peaks = {
      layer.Graph().AddReduction(ir::Reducer::kMax, shape, WindowExtents(window),
                                 [&](const Index& at, const Index& tap) {
                                   return x.stored(WindowSource(window, at, tap, at.back()));
                                 }),
      x.encoding};
  const Encoding output = layer.OutputEncoding();
  layer.SetOutput(layer.Graph().AddMap(layout.ToStored(shape), output.Storage(), [&](const Index& stored_at) {
    const Index at = layout.ToChannelsLast(stored_at);
    return Select(TouchesInput(x.Extents(), window, at), peaks.Transcode(at, output, stored_at),
                  output.EncodeConstant(0.0F));
  }));
}

template <typename Descriptor>
void Pool(Layer& layer, const Descriptor& descriptor, const Window& window) {
  const Layout layout(descriptor.m_DataLayout, window.size() + 2);
  Operand x = layer.Input();
  x.RequireRank(window.size() + 2);
  x.encoding.RequireType(x.encoding.IsFloat() || x.encoding.IsQuantized(), "a float or a quantized type");
  if (x.encoding.ScaleAxis()) x = Dequantized(layer.Graph(), x);
  x = Transposed(layer.Graph(), x, layout.Order());
  const Shape shape = PooledShape(x.Extents(), window, descriptor.m_OutputShapeRounding);
  if (descriptor.m_PoolType == armnn::PoolingAlgorithm::Max) {
    PoolMaximum(layer, layout, x, window, shape);
    return;
  }

  const bool squares = descriptor.m_PoolType == armnn::PoolingAlgorithm::L2;
  if (!squares && descriptor.m_PoolType != armnn::PoolingAlgorithm::Average) {
    FailUnknown("pooling algorithm", descriptor.m_PoolType);
  }
  const Tensor sums = layer.Graph().AddReduction(
      ir::Reducer::kSum, shape, WindowExtents(window), [&](const Index& at, const Index& tap) {
        const Index source = WindowSource(window, at, tap, at.back());
        const Expr value = Select(Inside(source, x.Extents()), x(source), 0.0F);
        return squares ? value * value : value;
      });
  const bool with_padding = descriptor.m_PaddingMethod == armnn::PaddingMethod::IgnoreValue;
  layer.Compute(layout, shape, [&](const Index& at) {
    const Expr mean = sums(at) / ToFloat(Max(CoveredCount(x.Extents(), window, at, with_padding), 1));
    return squares ? Sqrt(mean) : mean;
  });
}

void LowerPooling2d(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Pooling2dDescriptor>();
  Pool(layer, d,
       {{d.m_PoolHeight, d.m_StrideY, 1, d.m_PadTop, d.m_PadBottom},
        {d.m_PoolWidth, d.m_StrideX, 1, d.m_PadLeft, d.m_PadRight}});
}

void LowerPooling3d(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::Pooling3dDescriptor>();
  Pool(layer, d,
       {{d.m_PoolDepth, d.m_StrideZ, 1, d.m_PadFront, d.m_PadBack},
        {d.m_PoolHeight, d.m_StrideY, 1, d.m_PadTop, d.m_PadBottom},
        {d.m_PoolWidth, d.m_StrideX, 1, d.m_PadLeft, d.m_PadRight}});
}

}  // namespace

Rules PoolingRules() {
  return {
      {armnn::LayerType::Pooling2d, LowerPooling2d},
      {armnn::LayerType::Pooling3d, LowerPooling3d},
  };
}

}  // namespace clfuse::lowering
