#pragma once

#include <armnn/INetwork.hpp>
#include <random>
#include <string>
#include <vector>

namespace clfuse::tools {

// Builds float32 NHWC image classifiers with seeded weights, scaled so that values keep their size from layer
// to layer. Windows are padded as TensorFlow's "same".
class NetworkBuilder {
 public:
  using Value = armnn::IOutputSlot*;
  enum class Activation { kNone, kRelu, kRelu6, kSigmoid, kSwish };

  NetworkBuilder();

  static unsigned ChannelsOf(Value x) { return x->GetTensorInfo().GetShape()[3]; }

  Value Input(unsigned batch, unsigned size);
  // `gain` scales the weights.
  Value Convolution(Value x, unsigned channels, unsigned window, unsigned stride, float gain = 1);
  Value Depthwise(Value x, unsigned window, unsigned stride);
  Value MaxPool(Value x, unsigned window, unsigned stride);
  Value GlobalMean(Value x);
  Value Activate(Value x, Activation activation);
  Value Add(Value x, Value y);
  // `y` may be broadcast.
  Value Multiply(Value x, Value y);

  // Ends the network with a fully connected layer and a softmax.
  armnn::INetworkPtr Classify(Value features, unsigned classes) &&;

 private:
  // Names such as "conv12", unique in the network.
  std::string NextName(const char* kind);
  Value Weights(const armnn::TensorShape& shape, float deviation);

  armnn::INetworkPtr network_;
  std::mt19937 random_;
  int layer_count_ = 0;
};

}  // namespace clfuse::tools
