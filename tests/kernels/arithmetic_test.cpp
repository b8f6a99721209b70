// Scalar operations and storage types, as vectors and as scalars.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "compiler/ir/power.hpp"
#include "tests/kernels/trial.hpp"

namespace clfuse::test {
namespace {

using enum ir::DataType;
using ir::Expr;
using ir::Index;
using ir::Tensor;

using Formula = std::function<Expr(const Expr&, const Expr&, const Expr&)>;

const Numbers kAwkwardFloats{0,          -0.0,       0.5,  1.5,  2.5,   -2.5,  1e-7,     6e-5,
                             1.00390625, 1.01171875, 2049, 2051, 65519, 65520, INFINITY, NAN};

TEST_CASE("roundings, bit operations and remainders agree with the interpreter") {
  for (const auto& [family, count] : {std::pair{"auto", 16}, {"mali", 17}}) {
    Trial trial;
    const Tensor x = trial.Input({count}, kF32, kAwkwardFloats);
    const Tensor a = trial.Input({count}, kS32);
    const Tensor b = trial.Input({count}, kS32, {0, 1, -1, 31, 33, -7, 12345});
    const Tensor wide = trial.Input({count}, kU32);
    const auto output = [&](ir::DataType type, const Formula& formula) {
      trial.Output(x.shape, type, [&](const Index& at) { return formula(x(at), a(at), b(at)); });
    };
    output(kF32, [](auto& f, auto&, auto&) { return RoundToEven(f); });
    output(kF32, [](auto& f, auto&, auto&) { return RoundTo(f, kF16); });
    output(kF32, [](auto& f, auto&, auto&) { return RoundTo(f, kBF16); });
    output(kBF16, [](auto& f, auto&, auto&) { return f; });
    output(kF32, [](auto& f, auto&, auto& j) { return Fmod(f, j); });
    output(kS32, [](auto&, auto& i, auto& j) { return Fmod(i, j); });
    output(kS32, [](auto&, auto& i, auto& j) {
      return BitXor(BitOr(ShiftLeft(i, j), 5), BitAnd(ShiftRight(i, j), i));
    });
    output(kF32, [](auto& f, auto&, auto&) { return FloatFromBits(BitAnd(FloatBits(f), -0x400000)); });
    trial.Output(x.shape, kU32, [&](const Index& at) { return ShiftRight(wide(at), 1) + 0x7fffffff; });
    trial.Check(family);
  }
}

TEST_CASE("erf and cos agree with the interpreter") {
  Trial trial;
  const Tensor x = trial.Input({40});
  trial.Output(x.shape, kF32, [&](const Index& at) { return Erf(x(at) * 3.0F) + Cos(x(at) * 50.0F); });
  trial.Check("auto", 1e-6);
}

TEST_CASE("erf keeps its relative precision, its bounds and its special values") {
  Numbers values{0, -0.0, 1e-30, -1e-10, 3.92, -4, 1e10, -3e38, INFINITY, -INFINITY, NAN};
  for (int i = -2000; i <= 2000; ++i) values.push_back(i / 487.0);
  for (const int64_t count : {std::ssize(values), std::ssize(values) - 1}) {
    Trial trial;
    const Tensor x = trial.Input({count}, kF32, values);
    trial.Output(x.shape, kF32, [&](const Index& at) { return Erf(x(at)); });
    const Numbers expected = trial.Interpret().front();
    const Numbers got = trial.Run(Compile(trial.graph, TestProfile())).front();
    const auto agree = [](double want, double have) {
      if (std::isnan(want)) return std::isnan(have);
      return std::abs(have) <= 1 && std::signbit(have) == std::signbit(want) &&
             std::abs(have - want) <= 0x1p-20 * std::abs(want);
    };
    CHECK(std::ranges::mismatch(expected, got, agree).in1 - expected.begin() == count);
  }
}

TEST_CASE("narrow storage is read whole, shifted and transposed, and written") {
  Trial trial;
  for (const ir::DataType type : {kU4, kS4, kU16, kBF16}) {
    const Tensor x = trial.Input({3, 16}, type);
    const Tensor table = trial.Constant({16, 3}, type);
    trial.Output({3, 16}, kF32, [&](const Index& at) {
      return ToFloat(x(at)) + ToFloat(x({at[0], at[1] + 1})) * 32.0F +
             ToFloat(table({at[1], at[0]})) * 0.25F + x({1, 3});
    });
    trial.Output({3, 5}, type, x);
  }
  trial.Check("auto", 1e-7);
}

TEST_CASE("all readers of a half see one value") {
  Trial trial;
  const Tensor x = trial.Input({2, 2}, kF32, {100.03, 100.03, 3.3, 4.3});
  const Tensor half = trial.graph.AddMap(x.shape, kF16, x);
  const Tensor least =
      trial.graph.AddReduction(ir::Reducer::kMin, {2, 1}, {2}, [&](const Index& at, const Index& tap) {
        return half({at[0], tap[0]});
      });
  const Tensor least_half = trial.graph.AddMap(least.shape, kF16, least);
  trial.Output(x.shape, kF16, [&](const Index& at) { return Sqrt(half(at) - least_half(at)); });
  CHECK(trial.Interpret()[0] == Numbers{0, 0, 0, 1});
  trial.Check();
  trial.Check("mali");
}

// Makes the plan's driver as inexact as OpenCL allows.
Plan OnSloppyDriver(const ir::Graph& graph) {
  DeviceProfile profile = TestProfile();
  profile.has_exact_division = false;
  Plan plan = Compile(graph, profile);
  plan.prelude +=
      "#undef DIVIDE\n#undef SQRT\n#define DIVIDE(a, b) ((a) * (1.0f / (b)) * 0.9999999f)\n"
      "#define SQRT(a) (sqrt(a) * 0.9999998f)\n#define pow(a, b) (exp2(log2(fabs(a)) * (b)) * 0.9999995f)\n";
  return plan;
}

TEST_CASE("exact quotients and roots are exact on any driver") {
  Trial trial;
  const ir::Shape shape{200, 200};
  const Tensor one = trial.Input({}, kF32, {1});
  const auto number = [&](const Expr& index) { return ToFloat(index + 1) * one({}); };
  trial.Output(shape, kF32, [&](const Index& at) { return number(at[0]) * number(at[1]) / number(at[1]); });
  trial.Output(shape, kF32, [&](const Index& at) { return Sqrt(number(at[0]) * number(at[0])); });
  const Tensor x = trial.Input({5, 1}, kF32, {0, 1, -INFINITY, INFINITY, NAN});
  trial.Output({5, 5}, kF32, [&](const Index& at) {
    return Sqrt(x({at[0], 0})) + x({at[0], 0}) / x({at[1], 0});
  });
  trial.Check(OnSloppyDriver(trial.graph));
  trial.Check(Compile(trial.graph, TestProfile(), {.fast_math = true}));
}

TEST_CASE("exact powers are exact on any driver") {
  const Numbers bases{5, 625, 3, 6561, 2, 0.25, 10, 1024, 7, 81, 1, 4};
  const Numbers exponents{2, 0.5, 15, 0.125, 40, -3.5, 7, 0.5, 0, 0.75, 1000, -1};
  const Numbers powers{25, 25, 14348907, 3, 0x1p40, 128, 1e7, 32, 1, 27, 1, 0.25};
  Trial trial;
  const Tensor x = trial.Input({12}, kF32, bases);
  const Tensor y = trial.Input({12}, kF32, exponents);
  trial.Output({12}, kF32, [&](const Index& at) { return Pow(x(at), y(at)); });
  trial.Output({12}, kF32, [&](const Index& at) {
    Expr power = 0.0F;
    for (size_t i = 0; i < 12; ++i)
      power = Select(Equal(at[0], i), Pow(x(at), static_cast<float>(exponents[i])), power);
    return power;
  });
  for (const Plan& plan : {OnSloppyDriver(trial.graph), Compile(trial.graph, TestProfile())}) {
    CHECK(trial.Run(plan) == std::vector{powers, powers});
  }
}

TEST_CASE("powers keep C's special cases") {
  const Numbers values{0, -0.0, -1, -2, 0.5, -0.5, 3, 1.7, INFINITY, -INFINITY, NAN};
  for (const double exponent : values) {
    Trial trial;
    const Tensor x = trial.Input({std::ssize(values)}, kF32, values);
    const Tensor y = trial.Input({}, kF32, {exponent});
    trial.Output(x.shape, kF32, [&](const Index& at) { return Pow(x(at), y({})); });
    trial.Output(x.shape, kF32, [&](const Index& at) { return Pow(x(at), static_cast<float>(exponent)); });
    for (const Numbers& powers : trial.Interpret()) {
      for (size_t i = 0; i < values.size(); ++i) {
        const double expected = std::pow(values[i], exponent);
        const bool agrees = powers[i] == expected || std::abs(powers[i] / expected - 1) < 1e-6 ||
                            (std::isnan(powers[i]) && std::isnan(expected));
        CHECK_MESSAGE(agrees, values[i], " to the ", exponent, " is not ", powers[i]);
      }
    }
  }
}

TEST_CASE("long float sums stay accurate") {
  for (const int64_t length : {1 << 20, 3'000'017}) {
    Trial trial;
    const Tensor x = trial.Input({4, 1}, kF32, {0.1});
    trial.graph.AddOutput(
        trial.graph.AddReduction(ir::Reducer::kSum, {1}, {length}, [&](const Index&, const Index&) {
          return x({0, 0});
        }));
    const auto row = [&](const Index& at, const Index&) { return x({at[0], 0}); };
    const auto one = [&](const Index& at, const Index&) { return x({at[1], 0}) * 0.0F + 1.0F; };
    trial.graph.AddOutput(trial.graph.AddContraction({2, 2}, {length}, row, one));
    const std::vector<Numbers> sums = trial.Run(Compile(trial.graph, TestProfile()));
    CHECK(sums[0][0] == doctest::Approx(0.1 * static_cast<double>(length)).epsilon(2e-5));
    CHECK(sums[1][3] == doctest::Approx(0.1 * static_cast<double>(length)).epsilon(3e-4));
  }
}

}  // namespace
}  // namespace clfuse::test
