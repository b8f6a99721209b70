#include "tools/networks/architectures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <random>
#include <span>

#include "support/arithmetic.hpp"
#include "support/error.hpp"
#include "tools/networks/encoder.hpp"

namespace clfuse::tools {
namespace {

using Features = NetworkBuilder::Value;
using enum NetworkBuilder::Activation;

constexpr unsigned kRandomNetworks = 1000;

// Gains below 1 are for convolutions that no rectifier follows, and keep residual sums from growing.
constexpr float kLinearGain = 0.7F;
constexpr float kBranchGain = 0.25F;

Features MobileNetV1(NetworkBuilder& net, Features x) {
  x = net.Activate(net.Convolution(x, 32, 3, 2), kRelu6);
  for (const unsigned channels : {64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024}) {
    const bool widens = channels > 64 && channels != NetworkBuilder::ChannelsOf(x);
    x = net.Activate(net.Depthwise(x, 3, widens ? 2 : 1), kRelu6);
    x = net.Activate(net.Convolution(x, channels, 1, 1), kRelu6);
  }
  return net.GlobalMean(x);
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
    for (unsigned block = 0; block < stage.repeats; ++block) {
      const unsigned narrow = NetworkBuilder::ChannelsOf(x), wide = narrow * stage.expansion;
      Features y = wide == narrow ? x : net.Activate(net.Convolution(x, wide, 1, 1), activation);
      y = net.Activate(net.Depthwise(y, stage.window, block == 0 ? stage.stride : 1), activation);
      if (squeeze_and_excite) {
        Features squeezed = net.Activate(net.Convolution(net.GlobalMean(y), narrow / 4, 1, 1), activation);
        y = net.Multiply(y, net.Activate(net.Convolution(squeezed, wide, 1, 1), kSigmoid));
      }
      // A gate halves values, on average.
      const float gain = (block == 0 ? kLinearGain : kBranchGain) * (squeeze_and_excite ? 3 : 1);
      y = net.Convolution(y, stage.channels, 1, 1, gain);
      x = block == 0 ? y : net.Add(x, y);
    }
  }
  return net.GlobalMean(net.Activate(net.Convolution(x, 1280, 1, 1), activation));
}

Features MobileNetV2(NetworkBuilder& net, Features x) {
  constexpr InvertedStage kStages[] = {{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                                       {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};
  return InvertedResidualNet(net, std::move(x), kStages, kRelu6, false);
}

Features EfficientNetB0(NetworkBuilder& net, Features x) {
  constexpr InvertedStage kStages[] = {{1, 16, 1, 1},     {6, 24, 2, 2},     {6, 40, 2, 2, 5}, {6, 80, 3, 2},
                                       {6, 112, 3, 1, 5}, {6, 192, 4, 2, 5}, {6, 320, 1, 1}};
  return InvertedResidualNet(net, std::move(x), kStages, kSwish, true);
}

// As first published: a stage's stride is in its first 1x1 convolution.
Features ResNet50(NetworkBuilder& net, Features x) {
  x = net.MaxPool(net.Activate(net.Convolution(x, 64, 7, 2), kRelu), 3, 2);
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

// No architecture at all, but layers of all the usual sizes: what the schedule advisor is trained on.
Features RandomLayers(NetworkBuilder& net, Features x, unsigned seed) {
  std::mt19937 random(seed);
  const auto one_of = [&](std::initializer_list<unsigned> values) {
    return values.begin()[random() % values.size()];
  };
  const auto draw_channels = [&](unsigned size) {
    const unsigned step = one_of({8, 16, 32, 64});
    return RoundUp(std::min(one_of({200, 400, 700, 1200, 2000, 3500, 6000}) * 2 / size, 2048U) + 1, step);
  };
  for (unsigned size = 224; size > 8;) {
    const unsigned stride = one_of({2, 2, 3});
    size = CeilDiv(size, stride);
    if (NetworkBuilder::ChannelsOf(x) == 3) {
      const unsigned window = one_of({3, 3, 5, 7});
      x = net.Convolution(x, one_of({16, 24, 32, 48, 64}), window, stride);
    } else {
      x = net.Convolution(net.Activate(net.Depthwise(x, 3, stride), kRelu), draw_channels(size), 1, 1);
    }
    for (int layer = 0; layer < (size > 64 ? 1 : 2); ++layer) {
      x = net.Activate(x, one_of({0, 0, 1}) == 1 ? kSwish : kRelu);
      if (one_of({0, 0, 0, 1}) == 1) x = net.Activate(net.Depthwise(x, one_of({3, 3, 5}), 1), kRelu);
      const unsigned channels = draw_channels(size);
      x = net.Convolution(x, channels,
                          channels * NetworkBuilder::ChannelsOf(x) > 300000 ? 1 : one_of({1, 1, 3}), 1);
    }
  }
  return net.GlobalMean(x);
}

// Ends with a fully connected layer and a softmax.
LayerList DescribeClassifier(unsigned batch,
                             const std::function<Features(NetworkBuilder&, Features)>& features) {
  NetworkBuilder net;
  Features x = features(net, net.Input("image", {batch, 224, 224, 3}));
  x = net.Named("flatten", net.Reshape(x, {batch, NetworkBuilder::ChannelsOf(x)}));
  x = net.Named("softmax", net.Softmax(net.Named("logits", net.Dense(x, 1000))));
  return std::move(net).Finish("scores", x);
}

constexpr std::pair<std::string_view, Features (*)(NetworkBuilder&, Features)> kClassifiers[] = {
    {"mobilenet_v1", MobileNetV1},
    {"mobilenet_v2", MobileNetV2},
    {"efficientnet_b0", EfficientNetB0},
    {"resnet50", ResNet50},
};

constexpr std::pair<std::string_view, EncoderSize> kEncoders[] = {
    {"minilm_128", {.blocks = 6, .width = 384, .heads = 12, .tokens = 128}},
    {"clip_b32", {.blocks = 12, .width = 768, .heads = 12, .tokens = 50}},
    {"vit_b16", {.blocks = 12, .width = 768, .heads = 12, .tokens = 197}},
    {"vit_b16_batch8", {.blocks = 12, .width = 768, .heads = 12, .tokens = 197, .batch = 8}},
    {"whisper_tiny", {.blocks = 4, .width = 384, .heads = 6, .tokens = 1500}},
};

std::vector<std::string> NamesOf(const auto& table) {
  std::vector<std::string> names;
  for (const auto& row : table) names.emplace_back(row.first);
  return names;
}

}  // namespace

std::vector<std::string> ClassifierNames() { return NamesOf(kClassifiers); }
std::vector<std::string> EncoderNames() { return NamesOf(kEncoders); }

std::vector<std::string> BuiltinNames() {
  std::vector<std::string> names = ClassifierNames();
  std::ranges::move(EncoderNames(), std::back_inserter(names));
  return names;
}

LayerList DescribeNetwork(std::string_view name, unsigned batch) {
  for (const auto& [known, features] : kClassifiers) {
    if (known == name) return DescribeClassifier(batch, features);
  }
  for (auto [known, size] : kEncoders) {
    size.batch *= batch;
    if (known == name) return DescribeEncoder(size);
  }
  for (unsigned seed = 0; seed < kRandomNetworks; ++seed) {
    if (name != fmt::format("random{}", seed)) continue;
    return DescribeClassifier(
        batch, [&](NetworkBuilder& net, Features x) { return RandomLayers(net, std::move(x), seed); });
  }
  Fail("there is no built-in network '{}'; there are {}", name, fmt::join(BuiltinNames(), ", "));
}

}  // namespace clfuse::tools
