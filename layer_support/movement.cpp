// Layers that rearrange one tensor along its axes: reshapes, transposes, slices, padding and tiling.

#include <algorithm>
#include <bit>

#include "layer_support/layer.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::lowering {
namespace {

void RequireOnePerAxis(const Operand& x, size_t count, std::string_view what) {
  Require(count == x.Rank(), "there are {} {} for {}, which has the shape {}", count, what, x.encoding.Name(),
          Describe(x.Extents()));
}

void LowerReshape(Layer& layer) {
  const Operand x = layer.Input();
  const Shape shape = layer.OutputShape();
  x.RequireShape(ir::ElementCount(x.Extents()) == ir::ElementCount(shape),
                 "one as large as " + Describe(shape));
  layer.Copy(x, shape, [&](const Index& at) { return Unflatten(Flatten(at, shape), x.Extents()); });
}

// Transpose lists the source of each output axis, Permute the destination of each input axis.
void ReorderAxes(Layer& layer, const armnn::PermutationVector& mappings, bool lists_destinations) {
  const Operand x = layer.Input();
  const Axes listed(mappings.begin(), mappings.end());
  RequireOnePerAxis(x, listed.size(), "mappings");
  const Axes order = lists_destinations ? InverseOrder(listed) : listed;
  layer.Copy(x, Reordered(x.Extents(), order),
             [&](const Index& at) { return Reordered(at, InverseOrder(order)); });
}

void LowerTranspose(Layer& layer) {
  ReorderAxes(layer, layer.Descriptor<armnn::TransposeDescriptor>().m_DimMappings, false);
}

void LowerPermute(Layer& layer) {
  ReorderAxes(layer, layer.Descriptor<armnn::PermuteDescriptor>().m_DimMappings, true);
}

void LowerSlice(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::SliceDescriptor>();
  const Operand x = layer.Input();
  const Shape begin(descriptor.m_Begin.begin(), descriptor.m_Begin.end());
  const Shape size(descriptor.m_Size.begin(), descriptor.m_Size.end());
  RequireOnePerAxis(x, begin.size(), "starts");
  RequireOnePerAxis(x, size.size(), "sizes");
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    x.RequireShape(begin[axis] + size[axis] <= x.Extents()[axis],
                   fmt::format("one that holds {} from {} on", Describe(size), Describe(begin)));
  }
  layer.Copy(x, size, [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] + begin[axis];
    return at;
  });
}

// The elements of one axis that a strided slice takes.
struct Progression {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 1;
};

bool MaskHas(int32_t mask, size_t entry) {
  return entry < 32 && ((static_cast<uint32_t>(mask) >> entry) & 1U) != 0;
}

Progression SliceAxis(const armnn::StridedSliceDescriptor& d, size_t entry, int64_t extent) {
  const int64_t step = d.m_Stride[entry];
  Require(step != 0, "stride {} is 0", entry);
  const bool forward = step > 0;
  const auto from_front = [&](int64_t position) { return position < 0 ? position + extent : position; };
  const int64_t open_start = forward ? 0 : extent - 1;
  const int64_t start = MaskHas(d.m_BeginMask, entry)
                            ? open_start
                            : std::clamp<int64_t>(from_front(d.m_Begin[entry]), 0, extent - 1);
  if (MaskHas(d.m_ShrinkAxisMask, entry)) return {start, 1, 1};
  const int64_t open_end = forward ? extent : -1;
  const int64_t end =
      MaskHas(d.m_EndMask, entry) ? open_end : std::clamp<int64_t>(from_front(d.m_End[entry]), -1, extent);
  const int64_t distance = forward ? end - start : start - end;
  Require(distance > 0, "the slice from {} to {} by {} is empty", d.m_Begin[entry], d.m_End[entry], step);
  return {start, std::clamp(step, -extent, extent), CeilDiv(distance, std::abs(step))};
}

// New and shrunk axes have extent 1, so they show only in the output's declared shape.
void LowerStridedSlice(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::StridedSliceDescriptor>();
  const Operand x = layer.Input();
  const size_t entries = d.m_Begin.size();
  Require(d.m_End.size() == entries && d.m_Stride.size() == entries,
          "there are {} starts, {} ends and {} strides", entries, d.m_End.size(), d.m_Stride.size());
  Require(std::popcount(static_cast<uint32_t>(d.m_EllipsisMask)) <= 1,
          "the ellipsis mask {} has several bits", d.m_EllipsisMask);
  // The entry for each axis of the input; none for the axes that an ellipsis spans.
  std::vector<std::optional<size_t>> entry_of;
  std::optional<size_t> ellipsis;
  for (size_t entry = 0; entry < entries; ++entry) {
    if (MaskHas(d.m_EllipsisMask, entry)) {
      ellipsis = entry_of.size();
    } else if (!MaskHas(d.m_NewAxisMask, entry)) {
      entry_of.emplace_back(entry);
    }
  }
  if (ellipsis && entry_of.size() < x.Rank()) {
    entry_of.insert(entry_of.begin() + static_cast<ptrdiff_t>(*ellipsis), x.Rank() - entry_of.size(),
                    std::nullopt);
  }
  RequireOnePerAxis(x, entry_of.size(), "ranges");

  std::vector<Progression> taken;
  Shape shape;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    const std::optional<size_t> entry = entry_of[axis];
    taken.push_back(entry ? SliceAxis(d, *entry, x.Extents()[axis])
                          : Progression{.count = x.Extents()[axis]});
    shape.push_back(taken.back().count);
  }
  layer.Copy(x, shape, [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis)
      at[axis] = at[axis] * taken[axis].step + taken[axis].start;
    return at;
  });
}

void LowerPad(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::PadDescriptor>();
  const Operand x = layer.Input();
  RequireOnePerAxis(x, d.m_PadList.size(), "paddings");
  const bool mirrors = d.m_PaddingMode != armnn::PaddingMode::Constant;
  // Symmetric padding repeats the edge, and reflection does not.
  const int edge = d.m_PaddingMode == armnn::PaddingMode::Symmetric ? 1 : 0;
  Shape shape = x.Extents();
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    const auto [before, after] = d.m_PadList[axis];
    Require(!mirrors || std::max(before, after) < shape[axis] + edge,
            "the padding {} and {} is too wide to mirror an axis of {} elements", before, after, shape[axis]);
    shape[axis] += int64_t{before} + after;
  }
  const auto unpadded = [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] - d.m_PadList[axis].first;
    return at;
  };
  if (mirrors) {
    layer.Move(x, shape, [&](const Index& at) {
      Index source = unpadded(at);
      for (size_t axis = 0; axis < source.size(); ++axis) {
        const Expr i = source[axis];
        const int64_t extent = x.Extents()[axis];
        source[axis] = Select(i < 0, 0 - edge - i, Select(i < extent, i, 2 * extent - 2 + edge - i));
      }
      return source;
    });
    return;
  }
  // A quantized layer gives its pad value as it is stored.
  const Encoding output = layer.OutputEncoding();
  layer.SetOutput(layer.Graph().AddMap(shape, output.Storage(), [&](const Index& at) {
    const Index source = unpadded(at);
    return Select(Inside(source, x.Extents()), x.Transcode(source, output, at),
                  output.Unscaled().EncodeConstant(d.m_PadValue));
  }));
}

void LowerTile(Layer& layer) {
  const auto& multiples = layer.Descriptor<armnn::TileDescriptor>().m_Multiples;
  const Operand x = layer.Input();
  RequireOnePerAxis(x, multiples.size(), "multiples");
  Shape shape = x.Extents();
  for (size_t axis = 0; axis < x.Rank(); ++axis) shape[axis] *= multiples[axis];
  layer.Move(x, shape, [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = FloorMod(at[axis], x.Extents()[axis]);
    return at;
  });
}

void LowerChannelShuffle(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::ChannelShuffleDescriptor>();
  const Operand x = layer.Input();
  const size_t axis = ResolveAxis(descriptor.m_Axis, x.Extents());
  const int64_t groups = descriptor.m_NumGroups;
  const int64_t channels = x.Extents()[axis];
  Require(groups > 0 && channels % groups == 0, "{} groups do not divide the {} channels of input 0", groups,
          channels);
  layer.Move(x, x.Extents(), [&](const Index& at) {
    return With(at, axis, FloorMod(at[axis], groups) * (channels / groups) + FloorDiv(at[axis], groups));
  });
}

}  // namespace

Rules MovementRules() {
  using Type = armnn::LayerType;
  return {
      {Type::ChannelShuffle, LowerChannelShuffle},
      {Type::Pad, LowerPad},
      {Type::Permute, LowerPermute},
      {Type::Reshape, LowerReshape},
      {Type::Slice, LowerSlice},
      {Type::StridedSlice, LowerStridedSlice},
      {Type::Tile, LowerTile},
      {Type::Transpose, LowerTranspose},
  };
}

}  // namespace clfuse::lowering
