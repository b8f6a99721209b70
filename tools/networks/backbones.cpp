#include "tools/networks/backbones.hpp"

#include <span>
#include <utility>

#include "support/arithmetic.hpp"

namespace clfuse::tools {
namespace {

using enum NetworkBuilder::Activation;

// Gains below 1 are for convolutions that no rectifier follows, and keep residual sums from growing.
constexpr float kLinearGain = 0.7F;
constexpr float kBranchGain = 0.25F;

// Squeeze-and-excite, through `channels`.
struct Gate {
  unsigned channels;
  NetworkBuilder::Activation inner;
  NetworkBuilder::Activation outer;
  float gain = 1;
};

struct InvertedBlock {
  unsigned window;
  unsigned wide;
  unsigned channels;
  unsigned stride;
  bool squeeze_and_excite;
};

Features AddBlock(NetworkBuilder& net, const Features& x, const InvertedBlock& block,
                  NetworkBuilder::Activation activation, const Gate& gate) {
  const unsigned narrow = NetworkBuilder::ChannelsOf(x);
  Features y = block.wide == narrow ? x : net.Activate(net.Convolution(x, block.wide, 1, 1), activation);
  y = net.Activate(net.Depthwise(y, block.window, block.stride), activation);
  if (block.squeeze_and_excite) {
    const Features squeezed =
        net.Activate(net.Convolution(net.GlobalMean(y), gate.channels, 1, 1), gate.inner);
    y = net.Multiply(y, net.Activate(net.Convolution(squeezed, block.wide, 1, 1, gate.gain), gate.outer));
  }
  const bool is_residual = block.channels == narrow;
  // A gate halves values, on average.
  const float gain = (is_residual ? kBranchGain : kLinearGain) * (block.squeeze_and_excite ? 3 : 1);
  y = net.Convolution(y, block.channels, 1, 1, gain);
  return is_residual ? net.Add(x, y) : y;
}

// `repeats` inverted residual blocks, of which only the first has a stride.
struct InvertedStage {
  unsigned expansion;
  unsigned channels;
  unsigned repeats;
  unsigned stride;
  unsigned window = 3;
};

Features InvertedResidualNet(NetworkBuilder& net, Features x, std::span<const InvertedStage> stages,
                             NetworkBuilder::Activation activation, bool squeeze_and_excite) {
  x = net.Activate(net.Convolution(x, 32, 3, 2), activation);
  for (const InvertedStage& stage : stages) {
    for (unsigned repeat = 0; repeat < stage.repeats; ++repeat) {
      const unsigned narrow = NetworkBuilder::ChannelsOf(x);
      const InvertedBlock block{stage.window, narrow * stage.expansion, stage.channels,
                                repeat == 0 ? stage.stride : 1, squeeze_and_excite};
      x = AddBlock(net, x, block, activation, {narrow / 4, activation, kSigmoid});
    }
  }
  return net.GlobalMean(net.Activate(net.Convolution(x, 1280, 1, 1), activation));
}

}  // namespace

Features MobileNetV1(NetworkBuilder& net, Features x) {
  x = net.Activate(net.Convolution(x, 32, 3, 2), kRelu6);
  for (const unsigned channels : {64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024}) {
    const bool widens = channels > 64 && channels != NetworkBuilder::ChannelsOf(x);
    x = net.Activate(net.Depthwise(x, 3, widens ? 2 : 1), kRelu6);
    x = net.Activate(net.Convolution(x, channels, 1, 1), kRelu6);
  }
  return net.GlobalMean(x);
}

Features MobileNetV2(NetworkBuilder& net, Features x) {
  constexpr InvertedStage kStages[] = {{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                                       {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};
  return InvertedResidualNet(net, std::move(x), kStages, kRelu6, false);
}

Features MobileNetV3Large(NetworkBuilder& net, Features x) {
  constexpr InvertedBlock kBlocks[] = {
      {3, 16, 16, 1, false},  {3, 64, 24, 2, false},  {3, 72, 24, 1, false},  {5, 72, 40, 2, true},
      {5, 120, 40, 1, true},  {5, 120, 40, 1, true},  {3, 240, 80, 2, false}, {3, 200, 80, 1, false},
      {3, 184, 80, 1, false}, {3, 184, 80, 1, false}, {3, 480, 112, 1, true}, {3, 672, 112, 1, true},
      {5, 672, 160, 2, true}, {5, 960, 160, 1, true}, {5, 960, 160, 1, true}};
  x = net.Activate(net.Convolution(x, 16, 3, 2), kHardSwish);
  for (const InvertedBlock& block : kBlocks) {
    const Gate gate{RoundUp(block.wide / 4, 8U), kRelu, kHardSigmoid, 4};
    x = AddBlock(net, x, block, block.channels < 80 ? kRelu : kHardSwish, gate);
  }
  x = net.GlobalMean(net.Activate(net.Convolution(x, 960, 1, 1), kHardSwish));
  return net.Activate(net.Convolution(x, 1280, 1, 1), kHardSwish);
}

Features EfficientNetB0(NetworkBuilder& net, Features x) {
  constexpr InvertedStage kStages[] = {{1, 16, 1, 1},     {6, 24, 2, 2},     {6, 40, 2, 2, 5}, {6, 80, 3, 2},
                                       {6, 112, 3, 1, 5}, {6, 192, 4, 2, 5}, {6, 320, 1, 1}};
  return InvertedResidualNet(net, std::move(x), kStages, kSwish, true);
}

// As first published: a stage's stride is in its first 1x1 convolution.
Features ResNet50(NetworkBuilder& net, Features x) {
  x = net.MaxPool(net.Activate(net.Convolution(x, 64, 7, 2), kRelu), {.height = 3, .stride = 2});
  for (const auto& [channels, blocks] : {std::pair(64U, 3), {128, 4}, {256, 6}, {512, 3}}) {
    for (int block = 0; block < blocks; ++block) {
      const unsigned stride = block == 0 && channels > 64 ? 2 : 1;
      Features y = net.Activate(net.Convolution(x, channels, 1, stride), kRelu);
      y = net.Activate(net.Convolution(y, channels, 3, 1), kRelu);
      y = net.Convolution(y, 4 * channels, 1, 1, kBranchGain);
      if (block == 0) x = net.Convolution(x, 4 * channels, 1, stride, kLinearGain);
      x = net.Activate(net.Add(x, y), kRelu);
    }
  }
  return net.GlobalMean(x);
}

}  // namespace clfuse::tools
