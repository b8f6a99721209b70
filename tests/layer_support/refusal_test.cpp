#include <doctest/doctest.h>

#include <limits>

#include "layer_support/layer_support.hpp"
#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

using armnn::LayerType;

// Empty if the layer is supported.
doctest::String Reason(LayerType type, const std::vector<armnn::TensorInfo>& infos,
                       const armnn::BaseDescriptor& descriptor = armnn::NullDescriptor()) {
  std::string reason;
  const bool supported =
      LayerSupport().IsLayerSupported(type, infos, descriptor, armnn::EmptyOptional(), armnn::EmptyOptional(),
                                      armnn::Optional<std::string&>(reason));
  CHECK(supported == reason.empty());
  return reason.c_str();
}

armnn::Convolution2dDescriptor Striding(unsigned stride, bool bias = false) {
  armnn::Convolution2dDescriptor d;
  d.m_DataLayout = kNhwc;
  d.m_StrideX = d.m_StrideY = stride;
  d.m_BiasEnabled = bias;
  return d;
}

}  // namespace

TEST_SUITE("support") {
  TEST_CASE("a reason names the layer, the tensor and the value") {
    const armnn::TensorInfo image = Info({1, 8, 8, 16});
    const armnn::TensorInfo result = Info({1, 6, 6, 16});
    const armnn::TensorInfo weights = Info({16, 3, 3, 16});
    CHECK(Reason(LayerType::Convolution2d, {image, result, weights, {}}, Striding(1)) == "");
    CHECK(Reason(LayerType::Convolution2d, {image, result, Info({16, 3, 3, 4}), {}}, Striding(1)) ==
          "Convolution2d: the weight tensor takes 4 channels but input 0 has 16");
    CHECK(Reason(LayerType::Convolution2d, {image, image, weights, {}}, Striding(1)) ==
          "Convolution2d: output 0 has the shape [1, 8, 8, 16], but the layer gives [1, 6, 6, 16]");
    CHECK(Reason(LayerType::Convolution2d, {image, result, weights, Info({15})}, Striding(1, true)) ==
          "Convolution2d: the bias has the shape [15], not [16]");
    CHECK(Reason(LayerType::Softmax, {Info({3}, kBool), Info({3}, kBool)}, armnn::SoftmaxDescriptor()) ==
          "Softmax: input 0 has the type bool, not a number");
    CHECK(Reason(LayerType::Switch, {image, image, image, image}) ==
          "Switch: this type of layer is not implemented");
  }

  TEST_CASE("faulty quantization is declined wherever it would be used") {
    using Limits = std::numeric_limits<float>;
    for (const float scale : {0.0F, -0.5F, Limits::infinity(), Limits::quiet_NaN()}) {
      const armnn::TensorInfo faulty = Info({4}, kU8, scale);
      CHECK(Reason(LayerType::Dequantize, {faulty, Info({4})}) == doctest::Contains("input 0 has the scale"));
      CHECK(Reason(LayerType::Quantize, {Info({4}), faulty}) == doctest::Contains("output 0 has the scale"));
      CHECK(Reason(LayerType::Reshape, {faulty, faulty}, armnn::ReshapeDescriptor()) == "");
      const armnn::TensorInfo per_axis({2, 2}, kSym8, std::vector{1.0F, scale}, 0);
      CHECK(Reason(LayerType::Dequantize, {per_axis, Info({2, 2})}) == doctest::Contains("has the scale"));
    }
    const armnn::TensorInfo too_few({2, 3}, kSym8, std::vector{1.0F, 2.0F}, 1);
    CHECK(Reason(LayerType::Dequantize, {too_few, Info({2, 3})}) ==
          doctest::Contains("2 scales, which do not fit its axis 1"));
    CHECK(Reason(LayerType::Dequantize, {Info({4}, kU8, 1, INT32_MIN), Info({4})}) ==
          doctest::Contains("zero point"));
  }

  TEST_CASE("inconsistent layers are declined") {
    const armnn::TensorInfo x = Info({1, 4, 4, 2});
    armnn::SoftmaxDescriptor softmax;
    softmax.m_Axis = 4;
    armnn::OriginsDescriptor overlapping(2, 1);
    overlapping.SetViewOriginCoord(1, 0, 1);
    armnn::OriginsDescriptor apart(2, 1);
    apart.SetViewOriginCoord(1, 0, 3);
    auto resize = ResizeTo(4, 4, armnn::ResizeMethod::Bilinear, Sampling::kHalfPixel);
    resize.m_AlignCorners = true;
    const armnn::TensorInfo unknown(armnn::TensorShape(armnn::Dimensionality::NotSpecified), kF32);
    const armnn::TensorInfo huge = Info({65536, 65536, 2});
    const armnn::TensorInfo pair = Info({2});

    const std::vector<std::pair<doctest::String, const char*>> rows = {
        {Reason(LayerType::Addition, {Info({2, 3}), Info({2, 4}), Info({2, 4})}), "do not broadcast"},
        {Reason(LayerType::Addition, {x, x}), "input 1 is missing"},
        {Reason(LayerType::Floor, {}), "too few"},
        {Reason(LayerType::Floor, {unknown, x}), "no fully specified shape"},
        {Reason(LayerType::Floor, {huge, huge}), "[65536, 65536, 2]"},
        {Reason(LayerType::Floor, {Info({2, 0}), Info({2, 0})}), "[2, 0]"},
        {Reason(LayerType::Softmax, {x, x}), "another type of layer"},
        {Reason(LayerType::Softmax, {x, x}, softmax), "no axis 4"},
        {Reason(LayerType::Convolution2d, {x, x, Info({2, 1, 1, 2}), {}}, Striding(0)), "stride 0"},
        {Reason(LayerType::Convolution2d, {x, x, Info({2, 5, 1, 2}), {}}, Striding(1)), "spans 5"},
        {Reason(LayerType::Convolution2d, {x, x, Info({2, 1, 1, 2}), {}}, Striding(1, true)),
         "the bias is missing"},
        {Reason(LayerType::FullyConnected, {x, Info({1, 3}), Info({5, 3}), x},
                armnn::FullyConnectedDescriptor()),
         "rows of 5"},
        {Reason(LayerType::BatchMatMul, {x, x, x}, armnn::BatchMatMulDescriptor()),
         "2 columns but input 1 has 4 rows"},
        {Reason(LayerType::Pooling2d, {x, x}, PoolOf(armnn::PoolingAlgorithm::Max, {{1, 1}, {1, 0}})),
         "stride 0"},
        {Reason(LayerType::Concat, {pair, pair, Info({3})}, overlapping), "overlaps"},
        {Reason(LayerType::Concat, {pair, pair, Info({5})}, apart), "cover only 4"},
        {Reason(LayerType::Reshape, {x, pair}, armnn::ReshapeDescriptor()), "as large as [2]"},
        {Reason(LayerType::Transpose, {x, x}, armnn::TransposeDescriptor({1, 0})), "2 mappings"},
        {Reason(LayerType::Slice, {pair, pair}, armnn::SliceDescriptor({1}, {2})), "holds [2] from [1] on"},
        {Reason(LayerType::StridedSlice, {pair, pair}, armnn::StridedSliceDescriptor({0}, {2}, {0})),
         "stride 0 is 0"},
        {Reason(LayerType::Pad, {pair, Info({4})},
                armnn::PadDescriptor({{2, 0}}, 0, armnn::PaddingMode::Reflect)),
         "too wide"},
        {Reason(LayerType::Pad, {pair, pair}, armnn::PadDescriptor({{UINT32_MAX, 1}})), "limit"},
        {Reason(LayerType::Resize, {x, x}, resize), "both set"},
        {Reason(LayerType::SpaceToDepth, {x, x}, armnn::SpaceToDepthDescriptor(3, kNhwc)), "whole blocks"},
        {Reason(LayerType::DepthToSpace, {x, x}, armnn::SpaceToDepthDescriptor(0, kNhwc)), "block size is 0"},
        {Reason(LayerType::ChannelShuffle, {x, x}, armnn::ChannelShuffleDescriptor(0, 3)), "0 groups"},
        {Reason(LayerType::Gather, {x, pair, x}, armnn::GatherDescriptor()),
         "the index tensor has the type float32"},
        {Reason(LayerType::Lstm, std::vector(7, Info({1, 2})), armnn::LstmDescriptor()),
         "weight tensor is missing"},
    };
    for (const auto& [reason, expected] : rows) CHECK(reason == doctest::Contains(expected));
  }
}

}  // namespace clfuse::test
