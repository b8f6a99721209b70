// Layers that trade blocks of an image for channels or for batches.

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

using Margins = std::vector<std::pair<unsigned, unsigned>>;

int64_t BlockSize(const armnn::SpaceToDepthDescriptor& descriptor) {
  constexpr unsigned kLargest = 1U << 15U;  // Its square is the most elements of a tensor.
  Require(descriptor.m_BlockSize >= 1 && descriptor.m_BlockSize <= kLargest,
          "the block size is {}, not from 1 to {}", descriptor.m_BlockSize, kLargest);
  return descriptor.m_BlockSize;
}

void LowerSpaceToDepth(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::SpaceToDepthDescriptor>();
  const Operand x = layer.Input();
  x.RequireRank(4);
  const Layout layout(descriptor.m_DataLayout, 4);
  const Shape in = layout.ToChannelsLast(x.Extents());
  const int64_t block = BlockSize(descriptor);
  x.RequireShape(in[1] % block == 0 && in[2] % block == 0, fmt::format("whole blocks of size {}", block));
  const Shape shape = {in[0], in[1] / block, in[2] / block, in[3] * block * block};
  layer.Move(x, layout.ToStored(shape), [&](const Index& stored_at) {
    const Index at = layout.ToChannelsLast(stored_at);
    const Index offset = Unflatten(at[3], {block, block, in[3]});
    return layout.ToStored(Index{at[0], at[1] * block + offset[0], at[2] * block + offset[1], offset[2]});
  });
}

void LowerDepthToSpace(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::DepthToSpaceDescriptor>();
  const Operand x = layer.Input();
  x.RequireRank(4);
  const Layout layout(descriptor.m_DataLayout, 4);
  const Shape in = layout.ToChannelsLast(x.Extents());
  const int64_t block = BlockSize(descriptor);
  x.RequireShape(in[3] % (block * block) == 0, fmt::format("channels for whole blocks of size {}", block));
  const Shape shape = {in[0], in[1] * block, in[2] * block, in[3] / (block * block)};
  layer.Copy(x, layout.ToStored(shape), [&](const Index& stored_at) {
    const Index at = layout.ToChannelsLast(stored_at);
    const Expr channel =
        ir::Flatten({FloorMod(at[1], block), FloorMod(at[2], block), at[3]}, {block, block, shape[3]});
    return layout.ToStored(Index{at[0], FloorDiv(at[1], block), FloorDiv(at[2], block), channel});
  });
}

// One extent for each spatial axis of `x`.
Shape BatchBlock(const Operand& x, const std::vector<unsigned>& extents, const Margins& margins) {
  const Shape block(extents.begin(), extents.end());
  x.RequireShape(x.Rank() == block.size() + 2 && !block.empty(),
                 "one with the spatial axes of the block " + Describe(block));
  Require(margins.size() == block.size(), "there are {} margins for the block {}", margins.size(),
          Describe(block));
  const int64_t count = ir::ElementCount(block);
  Require(count >= 1 && count <= ir::kMaxElements, "the block {} is empty or too large", Describe(block));
  return block;
}

void LowerSpaceToBatch(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::SpaceToBatchNdDescriptor>();
  const Operand x = layer.Input();
  const Shape block = BatchBlock(x, d.m_BlockShape, d.m_PadList);
  const Layout layout(d.m_DataLayout, x.Rank());
  const Axes axes = layout.SpatialAxes();
  const int64_t batch = x.Extents()[0];
  Shape shape = With(x.Extents(), 0, batch * ir::ElementCount(block));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t padded = shape[axes[i]] + d.m_PadList[i].first + d.m_PadList[i].second;
    Require(padded % block[i] == 0, "input 0 has a padded axis of {} elements, no multiple of {}", padded,
            block[i]);
    shape[axes[i]] = padded / block[i];
  }
  const Encoding output = layer.OutputEncoding();
  layer.SetOutput(layer.Graph().AddMap(shape, output.Storage(), [&](const Index& at) {
    const Index offset = Unflatten(at[0], Joined(block, {batch}));
    Index source = With(at, 0, offset.back());
    for (size_t i = 0; i < axes.size(); ++i)
      source[axes[i]] = at[axes[i]] * block[i] + offset[i] - d.m_PadList[i].first;
    return Select(Inside(source, x.Extents()), x.Transcode(source, output, at), output.EncodeConstant(0.0F));
  }));
}

void LowerBatchToSpace(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::BatchToSpaceNdDescriptor>();
  const Operand x = layer.Input();
  const Shape block = BatchBlock(x, d.m_BlockShape, d.m_Crops);
  const Axes axes = Layout(d.m_DataLayout, x.Rank()).SpatialAxes();
  x.RequireShape(x.Extents()[0] % ir::ElementCount(block) == 0, "a batch of whole blocks " + Describe(block));
  Shape shape = With(x.Extents(), 0, x.Extents()[0] / ir::ElementCount(block));
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [before, after] = d.m_Crops[i];
    const int64_t full = shape[axes[i]] * block[i];
    Require(int64_t{before} + after < full, "the crops {} and {} leave nothing of {} elements", before, after,
            full);
    shape[axes[i]] = full - before - after;
  }
  layer.Move(x, shape, [&](const Index& at) {
    Index source = at;
    Index offset;
    for (size_t i = 0; i < axes.size(); ++i) {
      const Expr uncropped = at[axes[i]] + d.m_Crops[i].first;
      source[axes[i]] = FloorDiv(uncropped, block[i]);
      offset.push_back(FloorMod(uncropped, block[i]));
    }
    return With(source, 0, Flatten(offset, block) * shape[0] + at[0]);
  });
}

}  // namespace

Rules BlockRules() {
  using Type = armnn::LayerType;
  return {
      {Type::BatchToSpaceNd, LowerBatchToSpace},
      {Type::DepthToSpace, LowerDepthToSpace},
      {Type::SpaceToBatchNd, LowerSpaceToBatch},
      {Type::SpaceToDepth, LowerSpaceToDepth},
  };
}

}  // namespace clfuse::lowering
