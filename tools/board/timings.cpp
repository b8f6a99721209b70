// The built-in networks, from host memory to host memory.
#include <algorithm>
#include <cmath>

#include "ops/activation.hpp"
#include "ops/conversion.hpp"
#include "ops/convolution.hpp"
#include "ops/elementwise.hpp"
#include "ops/join.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"
#include "ops/normalization.hpp"
#include "ops/pooling.hpp"
#include "ops/reduction.hpp"
#include "session/instance.hpp"
#include "support/half.hpp"
#include "support/stopwatch.hpp"
#include "tools/board/item.hpp"
#include "tools/networks/architectures.hpp"

namespace clfuse::board {
namespace {

constexpr double kSecondsOfRuns = 3;
// That of `clfuse check` for halves.
constexpr double kHalfTolerance = 0.05;

ops::Value LowerConstant(ops::Builder& builder, const tools::NetworkLayer& layer, const ops::Type& type) {
  const ir::Shape shape(layer.shape.begin(), layer.shape.end());
  if (type.element == ops::Element::kF32) return builder.Table(shape, layer.elements);
  const auto halves = std::make_shared<std::vector<uint16_t>>(layer.elements.size());
  std::transform(layer.elements.data(), layer.elements.data() + halves->size(), halves->data(), FloatToHalf);
  return builder.Constant(shape, type, {halves, halves->data()});
}

ops::Value LowerLayer(ops::Builder& builder, const tools::NetworkLayer& layer,
                      const std::vector<ops::Value>& in, const ops::Type& type) {
  using Kind = tools::NetworkLayer::Kind;
  using Function = ops::Activation::Function;
  const ir::Shape shape(layer.shape.begin(), layer.shape.end());
  const ops::Axes axes(layer.axes.begin(), layer.axes.end());
  const ops::Window window{{.size = layer.window.height, .stride = layer.window.stride},
                           {.size = layer.window.width, .stride = layer.window.stride}};
  const ops::Padding padding = layer.window.is_padded ? ops::Padding::kSameUpper : ops::Padding::kExplicit;
  switch (layer.kind) {
    case Kind::kInput:
      return ConvertTo(builder, builder.Input(shape, ops::Element::kF32), type);
    case Kind::kConstant:
      return LowerConstant(builder, layer, type);
    case Kind::kConvolution:
      return Convolve(builder, in[0], in[1], in[2], {window, padding}, type);
    case Kind::kDepthwise:
      return Convolve(builder, in[0], in[1], in[2],
                      {.window = window, .padding = padding, .weight_layout = ops::kIhwo, .groups = shape[3]},
                      type);
    case Kind::kDense:
      return FullyConnected(builder, in[0], in[1], 0, in[2], type);
    case Kind::kMaxPool:
      return Pool(builder, ops::PoolOp::kMax, in[0], {window, padding}, type);
    case Kind::kAveragePool:
      return Pool(builder, ops::PoolOp::kAverage, in[0], {window, padding}, type);
    case Kind::kMean:
      return Reduce(builder, ops::ReduceOp::kMean, in[0], axes, ops::ReducedAxes::kKeep, type);
    case Kind::kRelu:
      return Activate(builder, {Function::kRelu}, in[0], type);
    case Kind::kRelu6:
      return Activate(builder, {Function::kClip, 0, 6}, in[0], type);
    case Kind::kSigmoid:
      return Activate(builder, {Function::kSigmoid}, in[0], type);
    case Kind::kHardSwish:
      return Activate(builder, {Function::kHardSwish}, in[0], type);
    case Kind::kRsqrt:
      return Unary(builder, ops::UnaryOp::kRsqrt, in[0], type);
    case Kind::kAdd:
      return Binary(builder, ops::BinaryOp::kAdd, in[0], in[1], type);
    case Kind::kSubtract:
      return Binary(builder, ops::BinaryOp::kSub, in[0], in[1], type);
    case Kind::kMultiply:
      return Binary(builder, ops::BinaryOp::kMul, in[0], in[1], type);
    case Kind::kReshape:
      return Reshape(builder, in[0], shape);
    case Kind::kTranspose:
      return Transpose(builder, in[0], axes);
    case Kind::kMatMul:
      return MatMul(builder, in[0], in[1], {}, type);
    case Kind::kConcat:
      return Concatenate(builder, in, std::ssize(shape) - 1, type);
    case Kind::kSoftmax:
      return Softmax(builder, in[0], {shape.size() - 1}, {}, type);
    case Kind::kOutput:
      break;
  }
  return ConvertTo(builder, in[0], ops::Element::kF32);
}

ir::Graph LowerNetwork(const tools::LayerList& network, Precision precision) {
  ir::Graph graph;
  ops::Builder builder(graph);
  std::vector<ops::Value> values;
  for (const tools::NetworkLayer& layer : network) {
    std::vector<ops::Value> inputs;
    for (const size_t input : layer.inputs) inputs.push_back(values[input]);
    graph.BeginLayer(layer.name);
    values.push_back(LowerLayer(builder, layer, inputs,
                                precision == Precision::kHalf ? ops::Element::kF16 : ops::Element::kF32));
  }
  builder.Output(values.back());
  return graph;
}

// The load is a first one, as far as clfuse's own cache goes.
Finding TimeNetwork(const Subject& subject, const tools::LayerList& network, Precision precision,
                    std::vector<std::byte>& output) {
  Options options = subject.options;
  options.precision = precision;
  options.cache = false;
  const ir::Graph graph = LowerNetwork(network, precision);
  const std::vector<std::byte> input = SeededInputs(graph).front();

  const Stopwatch loading;
  Instance instance(std::make_shared<Model>(subject.device, options), graph);
  const double load_microseconds = loading.Microseconds();
  output.resize(BytesOf(ir::DataType::kF32, ir::ElementCount(instance.OutputShapes().front())));
  const double microseconds = MedianMicroseconds(kSecondsOfRuns, [&] {
    instance.Run(std::array{HostInput{input.data(), input.size()}},
                 std::array{HostOutput{output.data(), output.size()}});
  });
  return {.figures = {{"load_s", load_microseconds / 1e6}, {"median_ms", microseconds / 1e3}}};
}

// The interpreter would take hours, so the two precisions check each other.
Findings TimeBothPrecisions(const Subject& subject, const std::string& name) {
  const tools::LayerList network = tools::DescribeNetwork(name, 1);
  std::vector<std::byte> exact;
  std::vector<std::byte> half;
  Findings findings{
      Attempt("float32", [&] { return TimeNetwork(subject, network, Precision::kExact, exact); }),
      Attempt("half", [&] { return TimeNetwork(subject, network, Precision::kHalf, half); })};
  if (std::ranges::count(findings, Finding::Verdict::kOk, &Finding::verdict) == 2) {
    const double error = findings[1].figures["relative_error"] =
        RelativeError(half, exact, ir::DataType::kF32);
    if (error > kHalfTolerance || std::isnan(error)) findings[1].verdict = Finding::Verdict::kWrong;
  }
  return findings;
}

}  // namespace

std::vector<Item> NetworkTimings() {
  const std::vector<std::string> encoders = tools::EncoderNames();
  std::vector<Item> items;
  for (const std::string& name : tools::BuiltinNames()) {
    // All encoders but the first, which is the smallest.
    const bool is_large = std::count(encoders.begin() + 1, encoders.end(), name) > 0;
    items.push_back(
        {"network/" + name, [=](const Subject& on) { return TimeBothPrecisions(on, name); }, is_large});
  }
  return items;
}

}  // namespace clfuse::board
