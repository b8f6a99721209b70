#include <doctest/doctest.h>

#include <armnn/TypesUtils.hpp>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

using armnn::PaddingMode;
using armnn::ResizeMethod;
using Margins = std::vector<std::pair<unsigned, unsigned>>;

Case PadCase(std::string name, std::vector<armnn::DataType> types, const Extents& shape,
             const Margins& margins, PaddingMode mode, float value = 0) {
  const armnn::PadDescriptor d(margins, value, mode);
  return {std::move(name), std::move(types),
          [=](Trial& t) { t.Moves(t.net->AddPadLayer(d), {t.In(shape)}); }};
}

armnn::StridedSliceDescriptor Strides(const std::vector<int>& begin, const std::vector<int>& end,
                                      const std::vector<int>& stride, int begin_mask, int end_mask,
                                      int shrink_mask) {
  armnn::StridedSliceDescriptor d(begin, end, stride);
  d.m_BeginMask = begin_mask;
  d.m_EndMask = end_mask;
  d.m_ShrinkAxisMask = shrink_mask;
  return d;
}

Value Concatenate(Trial& t, const std::vector<Value>& parts, unsigned axis, const armnn::TensorInfo& like) {
  std::vector<armnn::TensorShape> shapes;
  for (const Value& part : parts) shapes.push_back(part.Info().GetShape());
  const auto views = armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), axis);
  return t.Add(t.net->AddConcatLayer(views), parts, like);
}

Value Integers(Trial& t, const Extents& shape, const std::vector<double>& values) {
  return t.net.Input(Data::Of(Info(shape, kS32), values));
}

Value Counting(Trial& t, const Extents& shape) {
  std::vector<double> values(Info(shape).GetNumElements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(t.type == kBool ? i % 2 : i);
  return t.net.Input(Data::Of(Info(shape, t.type), values));
}

Case DepthCase(std::vector<armnn::DataType> types, armnn::DataLayout layout) {
  const armnn::SpaceToDepthDescriptor d(2, layout);
  return {std::string("SpaceToDepth and DepthToSpace ") + armnn::GetDataLayoutName(layout), std::move(types),
          [=](Trial& t) {
            t.Moves(t.net->AddSpaceToDepthLayer(d), {t.In(InLayout({2, 4, 6, 3}, layout))});
            t.Moves(t.net->AddDepthToSpaceLayer(d), {t.In(InLayout({2, 3, 2, 12}, layout))});
          }};
}

Case BatchCase(std::vector<armnn::DataType> types, const Extents& shape, const Extents& block,
               const Margins& margins, armnn::DataLayout layout) {
  armnn::SpaceToBatchNdDescriptor to_batch(block, margins);
  armnn::BatchToSpaceNdDescriptor to_space(block, margins);
  to_batch.m_DataLayout = to_space.m_DataLayout = layout;
  return {"SpaceToBatchNd and BatchToSpaceNd of rank " + std::to_string(shape.size()), std::move(types),
          [=](Trial& t) {
            const Value blocks = t.Add(t.net->AddSpaceToBatchNdLayer(to_batch), {t.In(shape)});
            t.Check(blocks, kExact);
            t.Moves(t.net->AddBatchToSpaceNdLayer(to_space), {t.In(blocks.Shape())});
          }};
}

}  // namespace

Cases MovementCases() {
  return {
      {"Reshape",
       {kF32, kBool},
       [](Trial& t) {
         t.Moves(t.net->AddReshapeLayer({{5, 2, 3, 1, 2}}), {t.In({4, 15})});
       }},
      {"Transpose",
       {kF32, kS16},
       [](Trial& t) {
         t.Moves(t.net->AddTransposeLayer({{3, 0, 4, 2, 1}}), {t.In({2, 3, 4, 5, 3})});
       }},
      {"Permute",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddPermuteLayer({{1, 2, 0}}), {t.In({3, 8, 5})});
       }},
      {"types that CpuRef does not move",
       {kS64, kBF16, kSym8},
       [](Trial& t) {
         const Value turned = t.Add(t.net->AddTransposeLayer({{1, 0}}), {Counting(t, {2, 3})});
         t.net.Expect(t.Add(t.net->AddPadLayer({{{0, 0}, {0, 1}}, 9}), {turned}), {0, 3, 9, 1, 4, 9, 2, 5, 9},
                      t.name, kExact);
       }},
      {"Slice",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddSliceLayer({{1, 0, 3}, {2, 4, 5}}), {t.In({3, 4, 9})});
       }},
      {"StridedSlice backwards, with masks",
       {kF32, kU8},
       [](Trial& t) {
         t.Moves(t.net->AddStridedSliceLayer(Strides({1, -2, 0, 5}, {9, 0, 0, -9}, {2, -2, -1, -3}, 4, 4, 0)),
                 {t.In({4, 6, 3, 7})});
       }},
      {"StridedSlice that shrinks an axis",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddStridedSliceLayer(Strides({0, -2, 1}, {0, -1, 7}, {1, 1, 1}, 1, 1, 2)),
                 {t.In({3, 4, 8})});
       }},
      {"StridedSlice of rank 5 with an ellipsis",
       {kF32},
       [](Trial& t) {
         auto d = Strides({1, 0, 0, 0, 2}, {2, 0, 0, 0, 0}, {1, 1, 1, 1, -1}, 14, 14, 0);
         d.m_EllipsisMask = 4;
         t.net.Expect(t.Add(t.net->AddStridedSliceLayer(d), {Counting(t, {2, 1, 2, 1, 3})}), {8, 7, 11, 10},
                      t.name, kExact);
       }},
      PadCase("Pad", {kF32, kU8}, {2, 3, 4, 5}, {{1, 0}, {0, 2}, {1, 1}, {2, 1}}, PaddingMode::Constant, 7),
      PadCase("Pad by reflection", {kF32}, {3, 4, 5}, {{2, 1}, {0, 3}, {1, 4}}, PaddingMode::Reflect),
      PadCase("Pad symmetrically", {kS16}, {2, 5}, {{2, 2}, {5, 1}}, PaddingMode::Symmetric),
      {"Tile",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddTileLayer(armnn::TileDescriptor({2, 1, 3})), {t.In({2, 3, 5})});
       }},
      {"ChannelShuffle",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddChannelShuffleLayer({3, 3}), {t.In({2, 2, 3, 12})});
       }},
      {"ReverseV2",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddReverseV2Layer(), {t.In({3, 4, 5}), Integers(t, {2}, {-1, 0})});
       }},

      {"Concat of an input, a constant and one tensor twice",
       {kF32},
       [](Trial& t) {
         const Value twice = t.In({2, 3, 1});
         t.Check(Concatenate(t, {twice, t.Const({2, 3, 4}), t.In({2, 3, 2}), twice}, 2, twice.Info()),
                 kExact);
       }},
      {"Concat that requantizes",
       {kU8},
       [](Trial& t) {
         t.Check(Concatenate(t, {t.In({2, 7}), t.net.Input(WithShape(t.Result(), {3, 7}))}, 0, t.Result()),
                 kExact);
       }},
      {"Stack",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddStackLayer({2, 3, {2, 3, 2, 5}}),
                 {t.In({2, 3, 2, 5}), t.In({2, 3, 2, 5}), t.In({2, 3, 2, 5})});
       }},
      {"Splitter",
       {kF32},
       [](Trial& t) {
         armnn::ViewsDescriptor views(2, 2);
         views.SetViewOriginCoord(1, 1, 3);
         views.SetViewSize(0, 0, 4);
         views.SetViewSize(0, 1, 3);
         views.SetViewSize(1, 0, 4);
         views.SetViewSize(1, 1, 6);
         const std::vector outputs = {Info({4, 3}, t.type), Info({4, 6}, t.type)};
         for (const Value part : t.Connect(t.net->AddSplitterLayer(views), {t.In({4, 9})}, outputs))
           t.Check(part, kExact);
       }},

      DepthCase({kF32}, kNhwc),
      DepthCase({kU8}, kNchw),
      BatchCase({kF32}, {2, 5, 4, 3}, {2, 3}, {{1, 0}, {0, 2}}, kNhwc),
      BatchCase({kS8}, {1, 3, 4, 5}, {2, 2}, {{0, 0}, {2, 1}}, kNchw),
      BatchCase({kF16}, {2, 7, 4}, {3}, {{1, 1}}, kNhwc),

      {"Gather",
       {kF32, kS32},
       [](Trial& t) {
         t.Moves(t.net->AddGatherLayer({-2}), {t.In({2, 5, 8}), Integers(t, {2, 3}, {4, 0, -1, 2, -5, 2})});
       }},
      {"Gather stays inside its tensor",
       {kF32},
       [](Trial& t) {
         const Value indices = t.net.Input(Data::Of(Info({3}, kS64), {1e12, -1e12, 2}));
         t.net.Expect(t.Add(t.net->AddGatherLayer({0}), {Counting(t, {5}), indices}), {4, 0, 2}, t.name,
                      kExact);
       }},
      {"GatherNd",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddGatherNdLayer(), {t.In({3, 4, 5}), Integers(t, {3, 2}, {2, 3, 0, 1, 1, 0})});
       }},

      {"bilinear Resize NCHW",
       {kF32},
       [](Trial& t) {
         t.Computes(
             t.net->AddResizeLayer(ResizeTo(7, 4, ResizeMethod::Bilinear, Sampling::kHalfPixel, kNchw)),
             {t.In({2, 3, 4, 9})});
       }},
      {"nearest Resize by 2",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddResizeLayer(ResizeTo(6, 10, ResizeMethod::NearestNeighbor, Sampling::kPlain)),
                 {t.In({2, 3, 5, 8})});
       }},
  };
}

TEST_SUITE("movement") {
  TEST_CASE("layers that move data") { CheckCases(MovementCases()); }
}

}  // namespace clfuse::test
