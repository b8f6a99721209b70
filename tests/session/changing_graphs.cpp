#include "tests/session/changing_graphs.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "compiler/ir/interpreter.hpp"
#include "ops/attention.hpp"
#include "ops/conversion.hpp"
#include "ops/convolution.hpp"
#include "ops/elementwise.hpp"
#include "ops/indexing.hpp"
#include "ops/join.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"
#include "ops/normalization.hpp"
#include "ops/pooling.hpp"
#include "ops/recurrent.hpp"
#include "ops/reduction.hpp"
#include "ops/resize.hpp"
#include "ops/slice.hpp"

namespace clfuse::test {
namespace {

using ops::Value;

constexpr int64_t kChannels = 4;
constexpr ops::Element kFloat = ops::Element::kF32;

Floats Noise(int64_t count, unsigned seed) {
  std::mt19937 random(seed);
  Floats numbers(static_cast<size_t>(count));
  for (float& number : numbers) number = static_cast<float>(random() % 257) / 128 - 1;
  return numbers;
}

// Each step takes an image and gives one. What it draws does not depend on the shapes.
class RandomChain {
 public:
  RandomChain(ops::Builder& builder, unsigned seed, Value other)
      : b_(builder), random_(seed), other_(std::move(other)) {}

  Value Step(const Value& x) {
    static constexpr std::array kSteps{
        &RandomChain::Convolve,  &RandomChain::Convolve, &RandomChain::Pool,     &RandomChain::Reduce,
        &RandomChain::Normalize, &RandomChain::Pad,      &RandomChain::Slice,    &RandomChain::Join,
        &RandomChain::Resize,    &RandomChain::Attend,   &RandomChain::Rows,     &RandomChain::Reorder,
        &RandomChain::Index,     &RandomChain::Recur,    &RandomChain::UseExtent};
    const auto step = static_cast<size_t>(Draw(kSteps.size()));
    b_.Graph().BeginLayer(fmt::format("step {}", step));
    return (this->*kSteps.at(step))(x);
  }

 private:
  int64_t Draw(size_t count) { return static_cast<int64_t>(random_() % count); }
  size_t Axis() { return static_cast<size_t>(1 + Draw(2)); }
  Value Weights(const ir::Shape& shape) { return b_.Table(shape, Noise(ir::ElementCount(shape), random_())); }
  Value Add(const Value& a, const Value& b) { return Binary(b_, ops::BinaryOp::kAdd, a, b, kFloat); }
  ops::Padding Padding() { return static_cast<ops::Padding>(Draw(3)); }
  ops::Window Window() {
    const auto axis = [&] { return ops::WindowAxis{1 + Draw(3), 1 + Draw(2), 1, Draw(2), Draw(2)}; };
    return {axis(), axis()};
  }

  Value Convolve(const Value& x) {
    const ops::ConvolutionOptions options{
        .window = Window(), .padding = Padding(), .groups = Draw(2) == 0 ? 1 : kChannels};
    const Value weights =
        Weights({kChannels, options.window[0].size, options.window[1].size, kChannels / options.groups});
    return ops::Convolve(b_, x, weights, Weights({kChannels}), options, kFloat);
  }

  Value Pool(const Value& x) {
    const ops::PoolOptions options{.window = Window(), .padding = Padding(), .ceil_mode = Draw(2) == 0};
    return ops::Pool(b_, static_cast<ops::PoolOp>(Draw(2)), x, options, kFloat);
  }

  Value Reduce(const Value& x) {
    constexpr std::array kOps{ops::ReduceOp::kMean, ops::ReduceOp::kMax, ops::ReduceOp::kMin,
                              ops::ReduceOp::kLogSumExp};
    const ops::Axes axes = Draw(2) == 0 ? ops::Axes{1, 2} : ops::Axes{static_cast<size_t>(Draw(3))};
    return Add(x, ops::Reduce(b_, kOps.at(Draw(kOps.size())), x, axes, ops::ReducedAxes::kKeep, kFloat));
  }

  Value Normalize(const Value& x) {
    const ops::Axes axes = {static_cast<size_t>(1 + Draw(3))};
    return Draw(2) == 0 ? Softmax(b_, x, axes, {}, kFloat) : L2Normalize(b_, x, axes, 1, kFloat);
  }

  Value Pad(const Value& x) {
    std::vector<ops::Margin> margins(x.Rank());
    margins[Axis()] = {Draw(2), 1};
    return ops::Pad(b_, x, margins, static_cast<ops::PadMode>(Draw(5)));
  }

  Value Slice(const Value& x) {
    const std::array<ops::SliceRange, 4> choices{
        {{1, std::nullopt}, {0, -1}, {-2, std::nullopt}, {0, std::nullopt, 2}}};
    std::vector<ops::SliceRange> ranges(x.Rank());
    ranges[Axis()] = choices.at(Draw(choices.size()));
    return ops::Slice(b_, x, ranges);
  }

  Value Join(const Value& x) {
    const ops::Axes width = {2};
    const Value column =
        ops::Reduce(b_, ops::ReduceOp::kMean, other_, width, ops::ReducedAxes::kKeep, kFloat);
    const Value rows = BroadcastTo(b_, column, ops::With(column.Extents(), 2, x.Extents()[2]));
    const Value fixed = BroadcastTo(b_, Weights({kChannels}), ops::With(x.Extents(), 1, 2));
    const std::array<std::vector<Value>, 3> choices{{{rows, x}, {fixed, x}, {x, fixed, rows}}};
    return Concatenate(b_, choices.at(Draw(choices.size())), 1, kFloat);
  }

  Value Resize(const Value& x) {
    const size_t axis = Axis();
    return ops::Resize(b_, x,
                       {.axes = {{axis, Draw(3) == 0 ? 5 : x.Extents()[axis] * 2}},
                        .interpolation = static_cast<ops::Interpolation>(Draw(3)),
                        .sampling = Draw(2) == 0 ? ops::Sampling::kAsymmetric : ops::Sampling::kAlignCorners},
                       kFloat);
  }

  Value Attend(const Value& x) {
    ops::AttentionOptions options;
    if (Draw(2) == 0) options.causal_offset = 0;
    return ops::Attend(b_, x, x, x, options, kFloat).output;
  }

  Value Rows(const Value& x) {
    return Reshape(b_, FullyConnected(b_, x, Weights({kChannels, kChannels}), 0, {}, kFloat), x.Extents());
  }

  Value Reorder(const Value& x) {
    return Draw(2) == 0 ? Transpose(b_, x, {0, 2, 1, 3}) : Reverse(b_, x, {Axis()});
  }

  Value Index(const Value& x) {
    const auto axis = static_cast<int64_t>(Axis());
    const Value ends = Integers(b_, {-1, 0, 1}, ops::Element::kS32);
    if (Draw(2) == 0) return Gather(b_, x, ends, axis);
    const Value targets = Cast(b_, Fill(b_, x.Extents(), -1, kFloat), ops::Element::kS32);
    return ScatterElements(b_, x, targets, x, axis, {ir::Reducer::kMax});
  }

  Value Recur(const Value& x) {
    const ir::Shape& shape = x.Extents();
    const Value sequences = Reshape(b_, x, {-1, shape[2], kChannels});
    const ops::RecurrentWeights weights{Weights({kChannels, kChannels}), Weights({kChannels, kChannels})};
    return Reshape(b_, Rnn(b_, weights, sequences, Fill(b_, {shape[0] * shape[1], kChannels}, 0, kFloat), {}),
                   shape);
  }

  Value UseExtent(const Value& x) {
    const Value extent = b_.Folded(Cast(b_, Integers(b_, {x.Extents()[Axis()]}, ops::Element::kS64), kFloat));
    return Binary(b_, ops::BinaryOp::kDiv, x,
                  Draw(2) == 0 ? extent : b_.Folded(Unary(b_, ops::UnaryOp::kSqrt, extent, kFloat)), kFloat);
  }

  ops::Builder& b_;
  std::mt19937 random_;
  Value other_;
};

std::any NoNotes(const std::vector<ir::Shape>& /*shapes*/) { return {}; }

}  // namespace

InputSignature Images(int64_t batch, int64_t height, int64_t width, int64_t other_height) {
  return {{{batch, height, width, kChannels}, {batch, other_height, width, kChannels}}, {}};
}

PartitionLowering RandomModel(unsigned seed, int steps) {
  return [=](const InputSignature& signature) {
    LoweredPartition lowered{.graph = {}, .host_notes = {}, .notes_for = NoNotes};
    ops::Builder builder(lowered.graph);
    Value x = builder.Input(signature.shapes[0], kFloat);
    RandomChain chain(builder, seed, builder.Input(signature.shapes[1], kFloat));
    for (int step = 0; step < steps; ++step) x = chain.Step(x);
    // Every other model has a length innermost.
    builder.Output(seed % 2 == 0 ? x : Transpose(builder, x, {0, 3, 1, 2}));
    return lowered;
  };
}

InputSignature Tokens(int64_t tokens, int64_t cached) {
  return {{{1, 2, tokens, 16}, {1, 2, cached, 16}}, {}};
}

LoweredPartition LowerDecoder(const InputSignature& signature) {
  LoweredPartition lowered{.graph = {}, .host_notes = {}, .notes_for = NoNotes};
  ops::Builder builder(lowered.graph);
  const Value tokens = builder.Input(signature.shapes[0], kFloat);
  const Value cache = builder.Input(signature.shapes[1], kFloat);
  const Value grown = Concatenate(builder, {cache, tokens}, 2, kFloat);
  builder.Output(Attend(builder, tokens, grown, grown, {.causal_offset = cache.Extents()[2]}, kFloat).output);
  builder.Output(grown);
  return lowered;
}

std::vector<Floats> InputsFor(const InputSignature& signature) {
  std::vector<Floats> inputs;
  for (const ir::Shape& shape : signature.shapes)
    inputs.push_back(Noise(ir::ElementCount(shape), static_cast<unsigned>(inputs.size())));
  return inputs;
}

std::vector<Floats> Interpret(const ir::Graph& graph, const std::vector<Floats>& inputs) {
  ir::Interpreter interpreter(graph);
  for (size_t i = 0; i < inputs.size(); ++i)
    interpreter.SetInput(static_cast<int>(i), std::as_bytes(std::span(inputs[i])));
  std::vector<Floats> outputs;
  for (const int output : graph.Outputs()) {
    const std::span<const std::byte> bytes = interpreter.Evaluate(output);
    std::memcpy(outputs.emplace_back(bytes.size() / sizeof(float)).data(), bytes.data(), bytes.size());
  }
  return outputs;
}

bool AreClose(const std::vector<Floats>& got, const std::vector<Floats>& expected) {
  const auto is_close = [](float a, float b) { return std::abs(a - b) <= 1e-4F * (1 + std::abs(b)); };
  return std::ranges::equal(
      got, expected, [&](const Floats& a, const Floats& b) { return std::ranges::equal(a, b, is_close); });
}

}  // namespace clfuse::test
