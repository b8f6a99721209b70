#include "ops/matrix.hpp"

#include <algorithm>
#include <cmath>

#include "ops/conversion.hpp"
#include "ops/lstm.hpp"
#include "ops/svdf.hpp"
#include "tests/ops/fixture.hpp"

namespace clfuse::ops {

TEST_CASE_FIXTURE(Fixture, "MatMul broadcasts, and takes vectors") {
  Expect(MatMul(b, Ramp({2, 1, 1, 2}), Ramp({2, 2, 1}), {}, kF32), {2, 2, 1, 1}, {1, 3, 3, 13});
  Expect(MatMul(b, Of({1, 2}), Ramp({2, 2, 3}), {}, kF32), {2, 3}, {6, 9, 12, 24, 27, 30});
  Expect(MatMul(b, Ramp({2, 2}), Of({1, 2}), {}, kF32), {2, 8});
  Expect(MatMul(b, Of({1, 2}), Of({3, 4}), {}, kF32), {}, {11});
  Expect(MatMul(b, Ramp({2, 0}), Ramp({0, 1}), {}, kF32), {2, 1}, {0, 0});
  Expect(MatMul(b, Ramp({2, 1}), Ramp({2, 2}), {true, true, Of({1, 1}, {1}), 2, 10}, kF32), {1, 2}, {12, 16});
  Expect(FullyConnected(b, Ramp({1, 2, 2}), Of({1, 2}, {10, 1}), 0, Of({0.5}), kF32), {2, 1}, {1.5, 23.5});
  CHECK_THROWS_AS(MatMul(b, Ramp({2, 3}), Ramp({2, 3}), {}, kF32), Unsupported);
}

TEST_CASE_FIXTURE(Fixture, "products of integers are exact") {
  Expect(MatMul(b, Of({16777217}, kS32), Of({3}, kS32), {}, kS32), {}, {50331651});
  const Type offset = QuantizedType(kU8, 1, 1);
  Expect(MatMul(b, Of({301}, {254}, offset), Of({301}, {254}, offset), {}, kS32), {}, {19266709});
  const Type words = QuantizedType(kS16, 1, 0);
  Expect(MatMul(b, Of({4}, {-32768}, words), Of({4}, {-32768}, words), {}, kF32), {}, {0x1p32});
}

TEST_CASE_FIXTURE(Fixture, "a product's scales may vary along any axis") {
  const auto along = [&](int64_t axis) {
    return QuantizedType(b, kS8, {2, 2}, {.scale = Of({2, 4}), .zero_point = Of({1, -2}, kS8), .axis = axis});
  };
  const Type blocks = QuantizedType(b, kS4, {2, 2}, {.scale = Of({1, 2}, {3, -1}), .axis = 0, .block = 2});
  const std::array types = {Type(kF16), Type(kS8), QuantizedType(kS8, 0.5F, 3), along(0), along(1), blocks};
  for (const Type& left : types) {
    for (const Type& right : types) {
      const Value x = Noise({2, 2}, left);
      const Value y = Noise({2, 2}, right);
      ExpectSame(MatMul(b, x, y, {}, kF32), MatMul(b, Dequantized(b, x), Dequantized(b, y), {}, kF32));
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "only a product of two half tensors declares halves") {
  const auto declared = [&](const Value& x, const Value& y) {
    const int sums = graph.SourcesOf(MatMul(b, x, y, {}, kF32).stored.id).at(0);
    return std::get<ir::Contraction>(graph.Tensors()[static_cast<size_t>(sums)].definition).operands;
  };
  const Value halves = Ramp({2, 2}, kF16);
  CHECK(declared(halves, halves) == ir::DataType::kF16);
  CHECK(declared(Cast(b, halves, kF32), halves) == ir::DataType::kF32);
}

TEST_CASE_FIXTURE(Fixture, "determinants and adjugates") {
  const Value x = Of({3, 3}, {0, 2, 1, 1, 0, 3, 4, 1, 0});
  Expect(Determinant(b, x, kF32), {}, {25});
  Expect(Determinant(b, Ramp({2, 2, 2}), kF32), {-2, -2});
  Expect(Adjugate(b, x), {3, 3}, {-3, 1, 6, 12, -4, 1, 1, 8, -2});
}

TEST_CASE_FIXTURE(Fixture, "an LSTM follows its equations") {
  // Gate g sums (g + 1) / 4 of the input and half the output. Wide inputs keep the gates' weights apart.
  for (const int64_t width : {1, 300000}) {
    LstmCell cell;
    for (int gate = 0; gate < 4; ++gate) {
      cell.gates.push_back(
          {Fill(b, {1, width}, static_cast<float>(gate + 1) / 4 / static_cast<float>(width), kF32),
           Of({1, 1}, {0.5}), Of({0.1})});
    }
    const LstmState initial = {Of({1, 1}, {0.3}), Of({1, 1}, {-0.2})};
    const size_t tensors = graph.Tensors().size();
    const LstmState states = Lstm(b, cell, Fill(b, {1, 3, width}, 1, kF32), initial, Of({2}, kS32));
    if (width > 1) {
      const auto is_stack = [&](const ir::TensorNode& node) {
        return ir::ElementCount(node.shape) >= 4 * width;
      };
      CHECK(std::ranges::none_of(std::span(graph.Tensors()).subspan(tensors), is_stack));
    }
    Numbers outputs = {0.3};
    double memory = -0.2;
    for (int step = 0; step < 2; ++step) {
      const auto sum = [&](int gate) { return (gate + 1) / 4.0 + outputs.back() / 2 + 0.1; };
      const auto open = [&](int gate) { return 1 / (1 + std::exp(-sum(gate))); };
      memory = open(1) * memory + open(3) * std::tanh(sum(0));
      outputs.push_back(open(2) * std::tanh(memory));
    }
    Expect(states.output, {1, 3, 1}, {outputs[1], outputs[2], outputs[2]});
    Expect(LastStep(b, states.cell), {1, 1}, {memory});
  }
}

TEST_CASE_FIXTURE(Fixture, "Svdf") {
  const SvdfLayer layer = {Of({2, 2}, {1, 0, 1, 1}), Of({2, 2}, {1, 10, 100, 1000}), Of(Numbers{0.5}), 2};
  const SvdfStep step = Svdf(b, layer, Of({1, 2}, {4, 5}), Ramp({1, 2, 2}), kF32);
  Expect(step.memory, {1, 2, 2}, {1, 4, 3, 9});
  Expect(step.output, {1, 1}, {9341.5});
}

}  // namespace clfuse::ops
