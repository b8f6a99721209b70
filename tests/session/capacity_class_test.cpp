// Classes on the interpreter, with no device.

#include "session/capacity_class.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "compiler/ir/tracing.hpp"
#include "compiler/ir/verifier.hpp"
#include "ops/conversion.hpp"
#include "ops/elementwise.hpp"
#include "ops/reduction.hpp"
#include "session/shape_lists.hpp"
#include "tests/layer_support/seeds.hpp"
#include "tests/session/changing_graphs.hpp"

namespace clfuse::test {
namespace {

// For each element within a tensor's lengths, its place in the padded tensor.
std::vector<size_t> LivePlaces(const ir::TensorNode& tensor, const Sizes& sizes) {
  std::vector<size_t> places = {0};
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const int64_t length =
        tensor.lengths.empty() ? tensor.shape[axis] : EvaluateSize(tensor.lengths[axis], sizes);
    for (const size_t outer : std::exchange(places, {})) {
      for (int64_t i = 0; i < length; ++i) places.push_back(outer * tensor.shape[axis] + i);
    }
  }
  return places;
}

// With `poison` in the padding of the inputs and of every float map.
std::vector<Floats> InterpretPadded(ir::Graph graph, const Sizes& sizes, const std::vector<Floats>& inputs,
                                    float poison) {
  for (int id = 0; id < std::ssize(graph.Tensors()); ++id) {
    const ir::TensorNode tensor = graph.Tensors()[id];
    const auto* map = std::get_if<ir::Map>(&tensor.definition);
    if (map == nullptr || tensor.type != ir::DataType::kF32) continue;
    ir::Expr value = map->value;
    for (size_t axis = 0; axis < tensor.lengths.size(); ++axis)
      value = Select(ir::Variables(tensor.shape)[axis] < EvaluateSize(tensor.lengths[axis], sizes), value,
                     poison);
    graph.Redefine(id, tensor.type, ir::Map{value});
  }
  std::vector<Floats> padded;
  for (const Floats& input : inputs) {
    const ir::TensorNode& tensor = graph.Tensors()[graph.Inputs()[padded.size()]];
    Floats& elements = padded.emplace_back(ir::ElementCount(tensor.shape), poison);
    auto next = input.begin();
    for (const size_t place : LivePlaces(tensor, sizes)) elements[place] = *next++;
  }
  std::ranges::transform(sizes, std::back_inserter(padded.emplace_back()),
                         [](int32_t size) { return std::bit_cast<float>(size); });

  std::vector<Floats> outputs = Interpret(graph, padded);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Floats whole = std::exchange(outputs[i], {});
    for (const size_t place : LivePlaces(graph.Tensors()[graph.Outputs()[i]], sizes))
      outputs[i].push_back(whole[place]);
  }
  return outputs;
}

std::pair<CapacityClass, ir::Graph> ClassOf(const PartitionLowering& lower, const InputSignature& seed,
                                            const std::vector<InputSignature>& earlier) {
  return CapacityClass::Find(lower, ShapeFamily(seed, earlier), earlier);
}

// Whether the class takes the signature. If so, its results must be those of the exact graph.
bool CheckIfTaken(const std::pair<CapacityClass, ir::Graph>& found, const PartitionLowering& lower,
                  const InputSignature& signature, float poison) {
  const std::optional<Sizes> derived = found.first.Derive(signature);
  std::optional<Sizes> sizes;
  try {
    const ir::Tracing tracing;
    sizes = found.first.Match(Trace(lower(signature).graph));
  } catch (const Unsupported&) {
    sizes.reset();
  }
  if (derived) CHECK(derived == sizes);
  if (!sizes) return false;
  const std::vector<Floats> inputs = InputsFor(signature);
  CHECK(AreClose(InterpretPadded(found.second, *sizes, inputs, poison),
                 Interpret(lower(signature).graph, inputs)));
  return true;
}

TEST_CASE("padding never reaches a result of a random model") {
  int tried = 0;
  int taken = 0;
  ForSeeds(1, 40, [&](unsigned seed) {
    const PartitionLowering lower = RandomModel(seed, 3);
    const int64_t batch = seed % 4 == 0 ? 2 : 1;
    const InputSignature start = Images(batch, 7, 8, 3);
    const std::vector earlier = {Images(2 * batch - 1, 8, 6, 3), Images(batch, 5, 7, seed % 4 == 1 ? 4 : 3)};
    std::optional<std::pair<CapacityClass, ir::Graph>> found;
    tried += 3;
    try {
      found = ClassOf(lower, start, earlier);
    } catch (const Unsupported&) {
      return;
    }
    Verify(found->second);
    std::mt19937 random(seed);
    const auto length = [&](int64_t least, int64_t most) {
      return least + static_cast<int64_t>(random()) % (most - least + 1);
    };
    // A maximum passes over NaN, and so would hide it.
    for (const float poison : {NAN, 1e6F, -1e6F}) {
      const InputSignature signature =
          Images(batch == 1 ? 1 : length(2, 4), length(4, 8), length(4, 8), seed % 4 == 1 ? length(2, 4) : 3);
      taken += CheckIfTaken(*found, lower, signature, poison) ? 1 : 0;
    }
  });
  INFO(taken, " of ", tried);
  CHECK(taken * 3 > tried * 2);
}

TEST_CASE("a decoder's two lengths are derived") {
  const auto found = ClassOf(LowerDecoder, Tokens(3, 7), {Tokens(2, 4)});
  CHECK(found.first.Describe() == "the lengths 2..4 by 2..8, whose sizes are derived");
  for (const auto& [tokens, cached] : {std::pair(2, 2), {4, 8}, {3, 5}, {2, 7}})
    CHECK(CheckIfTaken(found, LowerDecoder, Tokens(tokens, cached), NAN));
  CHECK_FALSE(CheckIfTaken(found, LowerDecoder, Tokens(2, 9), NAN));
  CHECK_FALSE(CheckIfTaken(found, LowerDecoder, Tokens(1, 5), NAN));
}

// x times a number that the host computes from its length.
PartitionLowering ScaledBy(const std::function<ir::Expr(const ir::Expr& length)>& factor) {
  return [=](const InputSignature& signature) {
    LoweredPartition lowered{.graph = {}, .host_notes = {}, .notes_for = [](const auto&) { return 0; }};
    ops::Builder builder(lowered.graph);
    const ops::Value x = builder.Input(signature.shapes[0], {});
    const ops::Value length = Integers(builder, x.Extents(), ops::Element::kS64);
    const ops::Value scale =
        builder.Compute({1}, {}, [&](const ir::Index& at) { return factor(length.stored(at)); });
    builder.Output(Binary(builder, ops::BinaryOp::kMul, x, builder.Folded(scale), {}));
    return lowered;
  };
}

InputSignature Vector(int64_t length) { return {{{length}}, {}}; }

TEST_CASE("sizes are not derived where the model singles out a length that no sample had") {
  const auto is_derived = [](const PartitionLowering& lower) {
    const auto found = ClassOf(lower, Vector(200), {Vector(100)});
    for (int64_t length = 64; length <= 256; length += 3) CheckIfTaken(found, lower, Vector(length), NAN);
    return found.first.Derive(Vector(100)).has_value();
  };
  CHECK(
      is_derived(ScaledBy([](const ir::Expr& length) { return Select(Equal(length, -1), 1, length + 1); })));
  CHECK_FALSE(
      is_derived(ScaledBy([](const ir::Expr& length) { return Select(Equal(length, 139), 5, length); })));
  CHECK_FALSE(is_derived(ScaledBy([](const ir::Expr& length) { return Min(length, 255); })));
}

TEST_CASE("a class ends where the model does") {
  const auto lower = [](const InputSignature& signature) {
    const int64_t length = signature.shapes[0][0];
    Require(length % 14 == 0 && length <= 210, "no whole patches");
    return ScaledBy([](const ir::Expr& number) { return number; })(signature);
  };
  CHECK(ClassOf(lower, Vector(140), {Vector(42)}).first.Describe() ==
        "the lengths 70..210, whose sizes are found by lowering");
}

TEST_CASE("lengths that have moved together go on doing so") {
  const auto step = [](int64_t tokens, int64_t cached) {
    return InputSignature{{{1, tokens}, {1, cached + tokens}, {1, cached, 64}, {1, cached, 64}}, {}};
  };
  const ShapeFamily family(step(1, 12), std::vector{step(12, 0)});
  CHECK(family.Seed() == ShapeFamily::Point{12});
  CHECK(family.At({30}) == step(1, 30));
  CHECK_FALSE(family.PointOf(step(2, 30)));
}

TEST_CASE("the option Shapes names dimensions, axes and ranges") {
  const std::vector<DeclaredInput> inputs = {{"ids", {-1, -1}, {"batch", "words"}}, {"x.y", {3, -1}}};
  const auto wanted =
      ParseWantedShapes(" batch=2, words = 5,x.y.1=7; batch=1,ids.1=1..200,x.y.1=7;batch=1;", inputs, "");
  REQUIRE(wanted.size() == 2);
  CHECK(FormatSignatures(wanted[0].signatures) == "2x5,3x7\n");
  CHECK(FormatSignatures(wanted[1].signatures) == "1x200,3x7\n1x64,3x7\n1x1,3x7\n");
  CHECK(ParseSignatures(FormatSignatures(wanted[1].signatures), "") == wanted[1].signatures);
  for (const char* text :
       {"batch", "batch=", "=1", "batch=-1", "batch=5..2", "batch=1x2", "batch=9999999999"})
    CHECK_THROWS_WITH_AS(ParseWantedShapes(text, inputs, ""), doctest::Contains("NAME=LENGTH"), Error);
}

}  // namespace
}  // namespace clfuse::test
