// The built-in networks as plain data, which the command hands to Arm NN and the board report to ops/.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace clfuse::tools {

using Dimensions = std::vector<unsigned>;

// Images are square, and stay so. Padding is TensorFlow's "same".
struct SlidingWindow {
  unsigned height = 1;
  unsigned width = height;
  unsigned stride = 1;
  bool is_padded = true;
};

// All tensors are float32, and images are NHWC.
struct NetworkLayer {
  enum class Kind : uint8_t {
    kInput,
    kConstant,
    // These take data, weights and a bias. The weights are OHWI, 1HWO and OI.
    kConvolution,
    kDepthwise,
    kDense,
    kMaxPool,
    // Leaves out the padding.
    kAveragePool,
    // Keeps its axes.
    kMean,
    kRelu,
    kRelu6,
    kSigmoid,
    kHardSwish,
    kRsqrt,
    // The second input may be broadcast.
    kAdd,
    kSubtract,
    kMultiply,
    kReshape,
    kTranspose,
    kMatMul,
    // These work along the last axis.
    kConcat,
    kSoftmax,
    kOutput,
  };

  Kind kind = Kind::kInput;
  std::string name;
  // Places in the network.
  std::vector<size_t> inputs;
  Dimensions shape;
  SlidingWindow window{};
  // Those of a mean; or for each axis of a transposed result, the input's.
  Dimensions axes{};
  std::vector<float> elements{};
};

// Each layer comes after its inputs. The first is the one input, and the last the one output.
using LayerList = std::vector<NetworkLayer>;

// Gives layers seeded weights, scaled so that values keep their size from layer to layer.
class NetworkBuilder {
 public:
  using Kind = NetworkLayer::Kind;
  enum class Activation : uint8_t { kNone, kRelu, kRelu6, kSigmoid, kHardSigmoid, kSwish, kHardSwish };
  struct Value {
    size_t layer = 0;
    Dimensions shape;
  };

  static unsigned ChannelsOf(const Value& x) { return x.shape.back(); }

  Value Input(std::string name, Dimensions shape);
  LayerList Finish(std::string name, const Value& output) &&;

  // Uniform noise around `mean`.
  Value Weights(Dimensions shape, float deviation, float mean = 0);
  // `gain` scales the weights.
  Value Convolution(const Value& x, unsigned channels, const SlidingWindow& window, float gain = 1);
  Value Convolution(const Value& x, unsigned channels, unsigned window, unsigned stride, float gain = 1) {
    return Convolution(x, channels, {.height = window, .stride = stride}, gain);
  }
  Value Depthwise(const Value& x, unsigned window, unsigned stride);
  Value Dense(const Value& x, unsigned channels, float gain = 1);
  Value MaxPool(const Value& x, const SlidingWindow& window) { return Pool(Kind::kMaxPool, x, window); }
  Value AveragePool(const Value& x, const SlidingWindow& window) {
    return Pool(Kind::kAveragePool, x, window);
  }
  Value Mean(const Value& x, Dimensions axes);
  Value GlobalMean(const Value& x) { return Mean(x, {1, 2}); }
  Value Activate(const Value& x, Activation activation);
  Value Rsqrt(const Value& x) { return Append({Kind::kRsqrt, NextName("rsqrt"), {x.layer}, x.shape}); }
  Value Add(const Value& x, const Value& y) { return Combine(Kind::kAdd, "add", x, y); }
  Value Subtract(const Value& x, const Value& y) { return Combine(Kind::kSubtract, "sub", x, y); }
  Value Multiply(const Value& x, const Value& y) { return Combine(Kind::kMultiply, "mul", x, y); }
  Value Reshape(const Value& x, Dimensions shape);
  Value Transpose(const Value& x, Dimensions order);
  Value MatMul(const Value& x, const Value& y);
  Value Concat(const std::vector<Value>& parts);
  Value Softmax(const Value& x) { return Append({Kind::kSoftmax, NextName("softmax"), {x.layer}, x.shape}); }
  // In place of the numbered name of its layer.
  Value Named(std::string name, Value x);

 private:
  // Names such as "conv12", unique in the network.
  std::string NextName(const char* kind);
  Value Append(NetworkLayer layer);
  Value Pool(Kind kind, const Value& x, const SlidingWindow& window);
  Value Combine(Kind kind, const char* name, const Value& x, const Value& y);

  LayerList layers_;
  std::mt19937 random_;
  int layer_count_ = 0;
};

}  // namespace clfuse::tools
