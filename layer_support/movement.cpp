// Layers that move elements. Some copy what is stored, and the others requantize.

#include "ops/movement.hpp"

#include <span>

#include "layer_support/layer.hpp"
#include "ops/block.hpp"
#include "ops/conversion.hpp"
#include "ops/indexing.hpp"
#include "ops/join.hpp"
#include "ops/slice.hpp"

namespace clfuse::lowering {
namespace {

Value Stored(const Layer& layer) { return layer.Input().Unquantized(); }

std::vector<ops::Margin> Margins(const std::vector<std::pair<unsigned, unsigned>>& pairs) {
  std::vector<ops::Margin> margins;
  for (const auto& [before, after] : pairs) margins.push_back({before, after});
  return margins;
}

void LowerReshape(Builder& b, Layer& layer) {
  layer.GiveStored(Reshape(b, Stored(layer), layer.OutputShape()));
}

// Transpose lists the source of each output axis, Permute the destination of each input axis.
void LowerTranspose(Builder& b, Layer& layer) {
  const auto& sources = layer.Descriptor<armnn::TransposeDescriptor>().m_DimMappings;
  layer.GiveStored(Transpose(b, Stored(layer), {sources.begin(), sources.end()}));
}

void LowerPermute(Builder& b, Layer& layer) {
  const auto& destinations = layer.Descriptor<armnn::PermuteDescriptor>().m_DimMappings;
  layer.GiveStored(
      Transpose(b, Stored(layer), ops::InverseOrder({destinations.begin(), destinations.end()})));
}

void LowerSlice(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::SliceDescriptor>();
  layer.GiveStored(Crop(b, Stored(layer), Widened(d.m_Begin), Widened(d.m_Size)));
}

void LowerStridedSlice(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::StridedSliceDescriptor>();
  const ops::Subscript subscript = {.begins = Widened(d.m_Begin),
                                    .ends = Widened(d.m_End),
                                    .steps = Widened(d.m_Stride),
                                    .open_begins = static_cast<uint32_t>(d.m_BeginMask),
                                    .open_ends = static_cast<uint32_t>(d.m_EndMask),
                                    .ellipsis = static_cast<uint32_t>(d.m_EllipsisMask),
                                    .new_axes = static_cast<uint32_t>(d.m_NewAxisMask),
                                    .shrunk_axes = static_cast<uint32_t>(d.m_ShrinkAxisMask)};
  layer.GiveStored(StridedSlice(b, Stored(layer), subscript, ops::SliceClamping::kInside));
}

void LowerPad(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::PadDescriptor>();
  const Value x = layer.Input();
  if (d.m_PaddingMode == armnn::PaddingMode::Constant) {
    // A quantized layer gives its pad value as it is stored.
    const Type& result = layer.OutputType();
    const Type unscaled = result.IsQuantized() ? QuantizedType(result.element, 1, 0) : result;
    layer.GiveStored(Pad(b, ConvertTo(b, x, result).As(unscaled), Margins(d.m_PadList),
                         ops::PadMode::kConstant, b.Scalar(d.m_PadValue)));
    return;
  }
  const bool symmetric = d.m_PaddingMode == armnn::PaddingMode::Symmetric;
  x.RequireOnePerAxis(d.m_PadList.size(), "paddings");
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    const auto [before, after] = d.m_PadList[axis];
    Require(std::max(before, after) < x.Extents()[axis] + (symmetric ? 1 : 0),
            "the padding {} and {} is too wide to mirror an axis of {} elements", before, after,
            x.Extents()[axis]);
  }
  layer.Give(Pad(b, x, Margins(d.m_PadList), symmetric ? ops::PadMode::kSymmetric : ops::PadMode::kReflect));
}

void LowerTile(Builder& b, Layer& layer) {
  layer.Give(Tile(b, layer.Input(), Widened(layer.Descriptor<armnn::TileDescriptor>().m_Multiples)));
}

void LowerChannelShuffle(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::ChannelShuffleDescriptor>();
  layer.Give(ShuffleChannels(b, layer.Input(), d.m_Axis, d.m_NumGroups));
}

void LowerSpaceToDepth(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::SpaceToDepthDescriptor>();
  layer.Give(SpaceToDepth(b, layer.Input(), d.m_BlockSize, LayoutOf(d.m_DataLayout)));
}

void LowerDepthToSpace(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::DepthToSpaceDescriptor>();
  layer.GiveStored(DepthToSpace(b, Stored(layer), d.m_BlockSize, LayoutOf(d.m_DataLayout)));
}

void LowerSpaceToBatch(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::SpaceToBatchNdDescriptor>();
  layer.Give(SpaceToBatch(b, layer.Input(), Widened(d.m_BlockShape), Margins(d.m_PadList),
                          LayoutOf(d.m_DataLayout)));
}

void LowerBatchToSpace(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::BatchToSpaceNdDescriptor>();
  layer.Give(
      BatchToSpace(b, layer.Input(), Widened(d.m_BlockShape), Margins(d.m_Crops), LayoutOf(d.m_DataLayout)));
}

void LowerGather(Builder& b, Layer& layer) {
  const int64_t axis = layer.Descriptor<armnn::GatherDescriptor>().m_Axis;
  layer.Give(Gather(b, layer.Input(), layer.Plain(1, "the index tensor"), axis));
}

void LowerGatherNd(Builder& b, Layer& layer) {
  layer.Give(GatherNd(b, layer.Input(), layer.Plain(1, "the index tensor")));
}

void LowerReverse(Builder& b, Layer& layer) {
  layer.Give(ReverseListedAxes(b, layer.Input(), layer.Plain(1, "the axis tensor")));
}

void LowerConcat(Builder& b, Layer& layer) {
  const auto& views = layer.Descriptor<armnn::OriginsDescriptor>();
  std::vector<Shape> origins;
  for (uint32_t view = 0; view < views.GetNumViews(); ++view)
    origins.push_back(Widened(std::span(views.GetViewOrigin(view), views.GetNumDimensions())));
  layer.Give(Assemble(b, layer.Inputs(), origins, layer.OutputType()));
}

void LowerStack(Builder& b, Layer& layer) {
  layer.Give(Stack(b, layer.Inputs(), layer.Descriptor<armnn::StackDescriptor>().m_Axis, layer.OutputType()));
}

void LowerSplitter(Builder& b, Layer& layer) {
  const auto& views = layer.Descriptor<armnn::ViewsDescriptor>();
  const Value x = layer.Input();
  const auto list = [&](const uint32_t* numbers) {
    return Widened(std::span(numbers, views.GetNumDimensions()));
  };
  for (uint32_t view = 0; view < views.GetNumViews(); ++view)
    layer.Give(Crop(b, x, list(views.GetViewOrigin(view)), list(views.GetViewSizes(view))), view);
}

}  // namespace

Rules MovementRules() {
  using armnn::LayerType;
  return {
      {LayerType::BatchToSpaceNd, LowerBatchToSpace},
      {LayerType::ChannelShuffle, LowerChannelShuffle},
      {LayerType::Concat, LowerConcat},
      {LayerType::DepthToSpace, LowerDepthToSpace},
      {LayerType::Gather, LowerGather},
      {LayerType::GatherNd, LowerGatherNd},
      {LayerType::Pad, LowerPad},
      {LayerType::Permute, LowerPermute},
      {LayerType::Reshape, LowerReshape},
      {LayerType::ReverseV2, LowerReverse},
      {LayerType::Slice, LowerSlice},
      {LayerType::SpaceToBatchNd, LowerSpaceToBatch},
      {LayerType::SpaceToDepth, LowerSpaceToDepth},
      {LayerType::Splitter, LowerSplitter},
      {LayerType::Stack, LowerStack},
      {LayerType::StridedSlice, LowerStridedSlice},
      {LayerType::Tile, LowerTile},
      {LayerType::Transpose, LowerTranspose},
  };
}

}  // namespace clfuse::lowering
