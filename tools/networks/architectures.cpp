#include "tools/networks/architectures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <random>

#include "support/arithmetic.hpp"
#include "support/error.hpp"
#include "tools/networks/backbones.hpp"
#include "tools/networks/encoder.hpp"
#include "tools/networks/inception.hpp"

namespace clfuse::tools {
namespace {

using enum NetworkBuilder::Activation;

constexpr unsigned kRandomNetworks = 1000;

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

struct Classifier {
  std::function<Features(NetworkBuilder&, Features)> backbone;
  unsigned picture_size = 224;
};

// Ends with a fully connected layer and a softmax.
LayerList DescribeClassifier(const Classifier& classifier, unsigned batch) {
  NetworkBuilder net;
  const unsigned size = classifier.picture_size;
  Features x = classifier.backbone(net, net.Input("image", {batch, size, size, 3}));
  x = net.Named("flatten", net.Reshape(x, {batch, NetworkBuilder::ChannelsOf(x)}));
  x = net.Named("softmax", net.Softmax(net.Named("logits", net.Dense(x, 1000))));
  return std::move(net).Finish("scores", x);
}

std::vector<std::pair<std::string_view, Classifier>> Classifiers() {
  return {
      {"mobilenet_v1", {MobileNetV1}},
      {"mobilenet_v2", {MobileNetV2}},
      {"mobilenet_v3_large", {MobileNetV3Large}},
      {"efficientnet_b0", {EfficientNetB0}},
      {"resnet50", {ResNet50}},
      {"inception_v3", {InceptionV3, 299}},
  };
}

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

std::vector<std::string> ClassifierNames() { return NamesOf(Classifiers()); }
std::vector<std::string> EncoderNames() { return NamesOf(kEncoders); }

std::vector<std::string> BuiltinNames() {
  std::vector<std::string> names = ClassifierNames();
  std::ranges::move(EncoderNames(), std::back_inserter(names));
  return names;
}

LayerList DescribeNetwork(std::string_view name, unsigned batch) {
  for (const auto& [known, classifier] : Classifiers()) {
    if (known == name) return DescribeClassifier(classifier, batch);
  }
  for (auto [known, size] : kEncoders) {
    size.batch *= batch;
    if (known == name) return DescribeEncoder(size);
  }
  for (unsigned seed = 0; seed < kRandomNetworks; ++seed) {
    if (name != fmt::format("random{}", seed)) continue;
    return DescribeClassifier(
        {[&](NetworkBuilder& net, Features x) { return RandomLayers(net, std::move(x), seed); }}, batch);
  }
  Fail("there is no built-in network '{}'; there are {}", name, fmt::join(BuiltinNames(), ", "));
}

}  // namespace clfuse::tools
