// A transposed convolution spreads each input over a window of the result. It has two forms here, neither of
// which spends products on the zeros between the inputs.

#include <algorithm>
#include <cmath>

#include "ops/convolution.hpp"
#include "ops/movement.hpp"
#include "ops/product.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ops {
namespace {

// All in channels-last order.
struct Spreading {
  // The weights are [output channels of a group, window..., input channels].
  Product product;
  // With the amounts that are cropped.
  Window window;
  Shape shape;
  int64_t groups;
};

// One axis of the phased form. Output positions that differ by the stride have the same phase, and each phase
// is a plain convolution with every stride-th weight.
struct PhasedAxis {
  PhasedAxis(const WindowAxis& axis, int64_t extent)
      : stride(axis.stride),
        crop(axis.pad_before),
        taps(CeilDiv(axis.size, stride)),
        first(crop / stride),
        positions((crop + extent - 1) / stride - first + 1) {}

  WindowAxis AsWindow() const { return {.size = taps, .pad_before = taps - 1 - first}; }
  Expr WeightIndex(const Expr& phase, const Expr& tap) const { return phase + (taps - 1 - tap) * stride; }
  Expr Position(const Expr& output) const { return FloorDiv(output + crop, stride) - first; }
  Expr Phase(const Expr& output) const { return FloorMod(output + crop, stride); }

  int64_t stride;
  int64_t crop;
  int64_t taps;
  // The positions of the plain convolution that reach the output.
  int64_t first;
  int64_t positions;
};

// The weights as filters for each of `columns`, [phases..., output channels], filled up with zeros.
Tensor PhasedFilters(ir::Graph& graph, const Value& weights, const std::vector<PhasedAxis>& axes,
                     const Shape& columns) {
  const Type& type = weights.type;
  const int32_t zero_point = type.IsQuantized() ? type.quantization->zero_point : 0;
  const ir::Range limits = LimitsOf(type.element);
  const bool holds_zero = zero_point >= limits.min && zero_point <= limits.max;
  const Expr zero = type.IsQuantized() ? ir::Parameter(zero_point) : Expr(0);
  Shape shape = With(weights.Extents(), 0, ir::ElementCount(columns));
  for (size_t i = 0; i < axes.size(); ++i) shape[i + 1] = axes[i].taps;
  return graph.AddMap(shape, holds_zero ? type.Storage() : ir::DataType::kS32, [&](const Index& at) {
    const Index column = Unflatten(at[0], columns);
    Index source = With(at, 0, column.back());
    for (size_t i = 0; i < axes.size(); ++i) source[i + 1] = axes[i].WeightIndex(column[i], at[i + 1]);
    return Select(Inside(source, weights.Extents()), weights.stored(source), zero);
  });
}

// One convolution whose channels are the phases, which needs no memory beside the result.
Body SumByPhases(ir::Graph& graph, const Spreading& spreading) {
  const Product& product = spreading.product;
  std::vector<PhasedAxis> axes;
  Window window;
  Shape columns;
  Shape shape = {spreading.shape[0]};
  for (size_t i = 0; i < spreading.window.size(); ++i) {
    const PhasedAxis& axis = axes.emplace_back(spreading.window[i], spreading.shape[i + 1]);
    window.push_back(axis.AsWindow());
    columns.push_back(axis.stride);
    shape.push_back(axis.positions);
  }
  columns.push_back(spreading.shape.back());
  const Tensor filters = PhasedFilters(graph, product.Weights(), axes, columns);
  const Tensor sums = graph.AddContraction(
      Joined(shape, {filters.shape[0]}), Part(filters.shape, 1, filters.shape.size()),
      [&](const Index& at, const Index& tap) {
        return product.PaddedDataFactor(WindowSource(window, at, tap, tap.back()));
      },
      [&](const Index& at, const Index& tap) {
        return product.Weights().type.Centered(filters(Joined({at.back()}, tap)), {});
      },
      product.OperandType());
  return [=](const Index& at) {
    Index source = at;
    Index column;
    for (size_t i = 0; i < axes.size(); ++i) {
      source[i + 1] = axes[i].Position(at[i + 1]);
      column.push_back(axes[i].Phase(at[i + 1]));
    }
    source.back() = Flatten(Joined(column, {at.back()}), columns);
    return sums(source);
  };
}

// [batch, input positions..., groups, window..., output channels of a group]
Shape ColumnShape(const Spreading& spreading) {
  const Shape& input = spreading.product.Data().Extents();
  return Joined(Joined(With(input, input.size() - 1, spreading.groups), WindowExtents(spreading.window)),
                {spreading.product.Weights().Extents()[0]});
}

// Every input times every weight, and then the sum of those that land on each output (col2im).
Body SumByColumns(ir::Graph& graph, const Spreading& spreading) {
  const Product& product = spreading.product;
  const Window& window = spreading.window;
  const size_t rank = spreading.shape.size();
  const int64_t depth = product.Data().Extents().back() / spreading.groups;
  const auto channel = [&](const Index& at, const Index& tap) { return at[rank - 1] * depth + tap[0]; };
  const Tensor columns = graph.AddContraction(
      ColumnShape(spreading), {depth},
      [&](const Index& at, const Index& tap) {
        return product.DataFactor(With(Part(at, 0, rank), rank - 1, channel(at, tap)));
      },
      [&](const Index& at, const Index& tap) {
        return product.WeightFactor(
            Joined(Joined({at.back()}, Part(at, rank, at.size() - 1)), {channel(at, tap)}));
      },
      product.OperandType());

  // The inputs whose windows can reach one output.
  Shape extents;
  for (const WindowAxis& axis : window) extents.push_back(CeilDiv(axis.Span(), axis.stride));
  const int64_t width = columns.shape.back();
  return graph.AddReduction(
      ir::Reducer::kSum, spreading.shape, extents, [&](const Index& at, const Index& back) {
        Index input = With(at, rank - 1, FloorDiv(at.back(), width));
        Index taps;
        Expr lands = ir::BoolLiteral(true);
        for (size_t i = 0; i < window.size(); ++i) {
          const Expr uncropped = at[i + 1] + window[i].pad_before;
          const Expr offset = FloorMod(uncropped, window[i].stride) + back[i] * window[i].stride;
          input[i + 1] = FloorDiv(uncropped, window[i].stride) - back[i];
          taps.push_back(FloorDiv(offset, window[i].dilation));
          lands = lands && Equal(FloorMod(offset, window[i].dilation), 0);
        }
        const Index source = Joined(Joined(input, taps), {FloorMod(at.back(), width)});
        return Select(lands && Inside(source, columns.shape), columns(source), 0);
      });
}

// The phased form multiplies by zeros that it pads the data and the filters with. That is sound only where
// the other factor cannot be infinite or NaN.
bool SuitsPhases(Builder& builder, const Spreading& spreading) {
  const Value& weights = spreading.product.Weights();
  const auto all_axes = [&](const auto& holds) { return std::ranges::all_of(spreading.window, holds); };
  const std::optional<Quantization>& quantization = weights.type.quantization;
  if (spreading.groups > 1 || (quantization && (quantization->zero_points || quantization->block > 0)) ||
      !all_axes([](const WindowAxis& axis) { return axis.dilation == 1 && axis.pad_before >= 0; })) {
    return false;
  }
  if (spreading.product.IsInteger()) return true;
  if (!all_axes([](const WindowAxis& axis) { return axis.size % axis.stride == 0; })) return false;
  if (!weights.type.IsFloat() || ir::ElementCount(ColumnShape(spreading)) > ir::kMaxElements) return true;
  const std::optional<std::vector<float>> known = builder.Known<float>(weights);
  return known && std::ranges::all_of(*known, [](float weight) { return std::isfinite(weight); });
}

// Settles what `axis` crops, and returns the result's extent.
int64_t CropAxis(WindowAxis& axis, int64_t input, Padding padding, std::optional<int64_t> wanted) {
  const int64_t span = axis.Span();
  const int64_t full = (input - 1) * axis.stride + span;
  if (padding != Padding::kExplicit) {
    wanted = wanted.value_or(input * axis.stride);
    const int64_t total = std::max<int64_t>(full - std::max<int64_t>(*wanted, 0), 0);
    axis.pad_before = padding == Padding::kSameUpper ? total / 2 : total - total / 2;
  }
  const int64_t extent = wanted.value_or(full - axis.pad_before - axis.pad_after);
  Require(input >= 1 && axis.pad_before < full && extent >= 1 &&
              std::max({full, extent}) <= ir::kMaxElements && axis.pad_before + extent <= ir::kMaxElements,
          "the padding {} and {} does not fit an output axis of {} elements", axis.pad_before, axis.pad_after,
          full);
  return extent;
}

}  // namespace

Value ConvolveTransposed(Builder& builder, const Value& x, const Value& weights,
                         const std::optional<Value>& bias, const ConvolutionOptions& options,
                         const Type& result, const Shape& extents) {
  const ImageAxes axes(options.layout, options.window.size() + 2);
  const Value image = ChannelsLast(builder, x, axes);
  weights.RequireRank(image.Rank());
  const Value filters = Transpose(builder, weights, options.weight_layout.Order(weights.Extents()));
  const int64_t channels = image.Extents().back();
  const int64_t width = filters.Extents()[0];
  Require(filters.Extents().back() == channels, "{} takes {} channels but {} has {}", weights.name,
          filters.Extents().back(), x.name, channels);
  Require(width > 0 && options.groups >= 1 && options.groups <= channels && channels % options.groups == 0,
          "{} groups of {} outputs do not divide {} input channels", options.groups, width, channels);
  Require(extents.empty() || extents.size() == options.window.size(), "the result's extents {} do not fit {}",
          Describe(extents), Describe(x.Extents()));

  Window window = options.window;
  Shape shape = With(image.Extents(), image.Rank() - 1, width * options.groups);
  Shape terms = {channels / options.groups};
  for (size_t i = 0; i < window.size(); ++i) {
    window[i].size = filters.Extents()[i + 1];
    shape[i + 1] = CropAxis(window[i], shape[i + 1], options.padding,
                            extents.empty() ? std::nullopt : std::optional(extents[i]));
    terms.push_back(std::min(window[i].size, CeilDiv(window[i].Span(), window[i].stride)));
  }
  const Spreading spreading = {Product(builder, {image}, {filters, 0}, ir::ElementCount(terms)), window,
                               shape, options.groups};
  const Body sums = SuitsPhases(builder, spreading) ? SumByPhases(builder.Graph(), spreading)
                                                    : SumByColumns(builder.Graph(), spreading);
  const ChannelBias channel_bias(builder, bias, shape.back());
  return ComputeImage(builder, axes, shape, result, [&](const Index& at) {
    const Expr number = spreading.product.Decode(sums(at), 0, FloorMod(at.back(), width), result);
    return channel_bias.AddTo(number, at.back());
  });
}

}  // namespace clfuse::ops
