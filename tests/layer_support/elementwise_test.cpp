#include <doctest/doctest.h>

#include <armnn/TypesUtils.hpp>
#include <limits>

#include "tests/layer_support/cases.hpp"

namespace clfuse::test {
namespace {

using armnn::ActivationFunction;
using armnn::BinaryOperation;
using armnn::ComparisonOperation;
using armnn::UnaryOperation;
using Types = std::vector<armnn::DataType>;

constexpr Interval kPositive = {0.3, 1.9};
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

Case ActivationCase(ActivationFunction function, Types types, float a = 0, float b = 0,
                    Interval range = {-4, 4}) {
  return {armnn::GetActivationFunctionAsCString(function), std::move(types), [=](Trial& t) {
            t.Computes(t.net->AddActivationLayer({function, a, b}), {t.In({2, 5, 7}, range)});
          }};
}

Case UnaryCase(UnaryOperation operation, Types types, Interval range = {-2, 2}) {
  return {armnn::GetUnaryOperationAsCString(operation), std::move(types), [=](Trial& t) {
            t.Computes(t.net->AddElementwiseUnaryLayer(operation), {t.In({3, 13}, range)});
          }};
}

Case BinaryCase(BinaryOperation operation, Types types, const Extents& a, const Extents& b,
                std::optional<Interval> range = {}) {
  return {armnn::GetBinaryOperationAsCString(operation), std::move(types), [=](Trial& t) {
            t.Computes(t.net->AddElementwiseBinaryLayer(operation), {t.In(a, range), t.In(b, range)}, 4);
          }};
}

Case ComparisonCase(ComparisonOperation operation, Types types) {
  return {armnn::GetComparisonOperationAsCString(operation), std::move(types), [=](Trial& t) {
            // Few values, so that many pairs are equal.
            const auto few = [&](const Extents& shape) {
              const std::vector<double> stored =
                  Data::Random(Info(shape, kS32), t.net.Random(), Interval{0, t.type == kBool ? 1.0 : 3.0})
                      .Stored();
              return t.net.Input(Data::Of(Info(shape, t.type), stored));
            };
            t.Check(t.Add(t.net->AddComparisonLayer(operation), {few({3, 1, 9}), few({1, 5, 9})},
                          Info({1}, kBool)));
          }};
}

// The layers that ElementwiseBinary replaces are deprecated, but older applications still add them.
Case OlderBinaryCase(const char* name, Types types,
                     armnn::IConnectableLayer* (armnn::INetwork::*add)(const char*)) {
  return {name, std::move(types), [=](Trial& t) {
            t.Computes(((*t.net).*add)(nullptr), {t.In({2, 1, 5}), t.In({3, 1}, Interval{1, 2})}, 4);
          }};
}

Value Listed(Trial& t, const std::vector<double>& stored) {
  return t.net.Input(Data::Of(Info({static_cast<unsigned>(stored.size())}, t.type), stored));
}

Case CastCase(Types from, armnn::DataType to, Interval range) {
  return {std::string("Cast to ") + armnn::GetDataTypeName(to), std::move(from), [=](Trial& t) {
            t.Check(t.Add(t.net->AddCastLayer(), {t.net.Input(Info({5, 11}, t.type), range)}, Info({1}, to)),
                    kExact);
          }};
}

}  // namespace

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
Cases ElementwiseCases() {
  return {
      ActivationCase(ActivationFunction::Sigmoid, {kF32, kU8}),
      ActivationCase(ActivationFunction::TanH, {kF32}, 1.5F, 0.7F),
      ActivationCase(ActivationFunction::Linear, {kF32}, -0.6F, 0.4F),
      ActivationCase(ActivationFunction::ReLu, {kF32, kS8}),
      ActivationCase(ActivationFunction::BoundedReLu, {kF32}, 1.2F, -0.7F),
      ActivationCase(ActivationFunction::SoftReLu, {kF32}),
      ActivationCase(ActivationFunction::LeakyReLu, {kF32, kS16}, 0.2F),
      ActivationCase(ActivationFunction::Abs, {kF32}),
      ActivationCase(ActivationFunction::Sqrt, {kF32}, 0, 0, kPositive),
      ActivationCase(ActivationFunction::Square, {kF32}),
      ActivationCase(ActivationFunction::Elu, {kF32}, 0.8F),
      ActivationCase(ActivationFunction::HardSwish, {kF32, kF16}),
      {"BoundedReLu that keeps its quantization",
       {kU8},
       [](Trial& t) {
         t.Moves(t.net->AddActivationLayer({ActivationFunction::BoundedReLu, 1.3F, -0.4F}), {t.In({257})});
       }},
      {"SoftReLu of large numbers",
       {kF32},
       [](Trial& t) {
         t.net.Expect(t.net.Activation(Listed(t, {-200, 30, 200}), ActivationFunction::SoftReLu),
                      {0, 30, 200}, t.name);
       }},

      UnaryCase(UnaryOperation::Abs, {kF32}),
      UnaryCase(UnaryOperation::Ceil, {kF32}),
      UnaryCase(UnaryOperation::Exp, {kF32}),
      UnaryCase(UnaryOperation::Log, {kF32}, kPositive),
      UnaryCase(UnaryOperation::Neg, {kF32}),
      UnaryCase(UnaryOperation::Rsqrt, {kF32, kS8}, kPositive),
      UnaryCase(UnaryOperation::Sin, {kF32}, {-20, 20}),
      UnaryCase(UnaryOperation::Sqrt, {kF32}, kPositive),
      UnaryCase(UnaryOperation::LogicalNot, {kBool}, {0, 1}),
      {"Floor",
       {kF32},
       [](Trial& t) {
         t.Moves(t.net->AddFloorLayer(), {t.In({37}, Interval{-9, 9})});
       }},
      {"Floor sees a fused half as a half",
       {kF16},
       [](Trial& t) {
         const Value sum =
             t.net.Binary(BinaryOperation::Add, Listed(t, {1024, 1024}), Listed(t, {0.75, 0.25}));
         t.Moves(t.net->AddFloorLayer(), {sum});
       }},

      BinaryCase(BinaryOperation::Add, {kF32, kU8}, {2, 3, 1, 5, 3}, {1, 3, 4, 1, 3}),
      BinaryCase(BinaryOperation::Sub, {kF32, kS32}, {1}, {3, 7}),
      BinaryCase(BinaryOperation::Mul, {kF32, kS16}, {2, 3, 5, 8}, {8}),
      BinaryCase(BinaryOperation::Div, {kF32}, {4, 1}, {1, 9}, kPositive),
      BinaryCase(BinaryOperation::Maximum, {kF32}, {3, 11}, {3, 11}),
      BinaryCase(BinaryOperation::Minimum, {kF32}, {3, 11}, {1}),
      BinaryCase(BinaryOperation::SqDiff, {kF32, kS32}, {5, 1, 3}, {4, 3}),
      BinaryCase(BinaryOperation::Power, {kF32}, {3, 7}, {7}, kPositive),
      {"a scalar",
       {kF32},
       [](Trial& t) {
         armnn::TensorInfo info = Info({1}, t.type);
         info.SetShape(armnn::TensorShape(armnn::Dimensionality::Scalar));
         t.Check(
             t.Connect(t.net->AddElementwiseUnaryLayer(UnaryOperation::Neg), {t.net.Input(info)}, {info})[0]);
       }},
      {"Div by zero and of infinities",
       {kF32},
       [](Trial& t) {
         const Value a = t.net.Input(Data::Of(Info({5}), {1, -1, 0, kInfinity, kNotANumber}));
         const Value b = t.net.Input(Data::Of(Info({5}), {0, 0, 0, 2, 1}));
         t.net.Expect(t.net.Binary(BinaryOperation::Div, a, b),
                      {kInfinity, -kInfinity, kNotANumber, kInfinity, kNotANumber}, t.name);
       }},
      {"integer Div rounds towards zero, and by zero gives zero",
       {kS32, kS64},
       [](Trial& t) {
         const Value a = Listed(t, {7, -7, 7, 2147483647, 5});
         t.net.Expect(
             t.Add(t.net->AddElementwiseBinaryLayer(BinaryOperation::Div), {a, Listed(t, {2, 2, -2, 3, 0})}),
             {3, -3, -3, 715827882, 0}, t.name);
       }},
      {"integer Power is exact",
       {kS32},
       [](Trial& t) {
         const Value base = Listed(t, {3, -2, 7, 0, 5, -1, -1, 2, 0});
         t.net.Expect(
             t.net.Binary(BinaryOperation::Power, base, Listed(t, {19, 31, 0, 0, -1, -3, 100, 5, 64})),
             {1162261467, -2147483648.0, 1, 1, 0, -1, 1, 32, 0}, t.name);
       }},
      OlderBinaryCase("Addition", {kF32}, &armnn::INetwork::AddAdditionLayer),
      OlderBinaryCase("Subtraction", {kS8}, &armnn::INetwork::AddSubtractionLayer),
      OlderBinaryCase("Multiplication", {kF16}, &armnn::INetwork::AddMultiplicationLayer),
      OlderBinaryCase("Division", {kU8}, &armnn::INetwork::AddDivisionLayer),
      OlderBinaryCase("Maximum layer", {kS32}, &armnn::INetwork::AddMaximumLayer),
      OlderBinaryCase("Minimum layer", {kS16}, &armnn::INetwork::AddMinimumLayer),
      {"Prelu",
       {kF32, kU8},
       [](Trial& t) {
         t.Computes(t.net->AddPreluLayer(), {t.In({2, 3, 3, 6}), t.Const({1, 1, 6})});
       }},

      ComparisonCase(ComparisonOperation::Equal, {kF32, kBool}),
      ComparisonCase(ComparisonOperation::NotEqual, {kS32}),
      ComparisonCase(ComparisonOperation::Greater, {kU8}),
      ComparisonCase(ComparisonOperation::GreaterOrEqual, {kF16}),
      ComparisonCase(ComparisonOperation::Less, {kS16}),
      ComparisonCase(ComparisonOperation::LessOrEqual, {kF32}),
      {"LogicalAnd and LogicalOr",
       {kBool},
       [](Trial& t) {
         for (const auto operation :
              {armnn::LogicalBinaryOperation::LogicalAnd, armnn::LogicalBinaryOperation::LogicalOr}) {
           t.Moves(t.net->AddLogicalBinaryLayer(operation), {t.In({4, 1, 7}), t.In({1, 3, 7})});
         }
       }},
  };
}
#pragma GCC diagnostic pop

Cases ConversionCases() {
  return {
      {"Quantize",
       {kF32, kS16},
       [](Trial& t) {
         t.Check(t.Add(t.net->AddQuantizeLayer(), {t.In({3, 67}, Interval{-3, 3})}, Info({1}, kU8)), kExact);
       }},
      {"Quantize rounds halves away from zero, then adds the zero point",
       {kF32},
       [](Trial& t) {
         const Value x = t.net.Input(Data::Of(Info({6}), {-1.25, -0.25, 0.25, 0.75, 1e9, -1e9}));
         t.net.Expect(t.Add(t.net->AddQuantizeLayer(), {x}, Info({1}, kS8, 0.5F, 3)), {0, 2, 4, 5, 127, -128},
                      t.name, kExact);
       }},
      {"Quantize per axis",
       {kF32},
       [](Trial& t) {
         const armnn::TensorInfo info({2, 2}, kSym8, std::vector{0.5F, 0.1F}, 1);
         const Value x = t.net.Input(Data::Of(Info({2, 2}), {1, 1, -2, -2}));
         t.net.Expect(t.Add(t.net->AddQuantizeLayer(), {x}, info), {2, 10, -4, -20}, t.name, kExact);
       }},
      {"Dequantize",
       {kU8, kS16, kF16},
       [](Trial& t) {
         t.Check(t.Add(t.net->AddDequantizeLayer(), {t.In({5, 9})}, Info({1})), kExact);
       }},
      {"Dequantize per axis",
       {kSym8},
       [](Trial& t) {
         const Value x =
             t.net.Input(Data::Of({{1, 2, 2}, kSym8, std::vector{0.5F, 4.0F}, 1}, {1, -2, 3, 127}));
         t.net.Expect(t.Add(t.net->AddDequantizeLayer(), {x}, Info({1})), {0.5, -1, 12, 508}, t.name, kExact);
       }},
      CastCase({kS32, kU8}, kF32, {0, 100}),
      CastCase({kS32}, kF16, {-5000, 5000}),
      {"Cast of floats",
       {kF32},
       [](Trial& t) {
         for (const armnn::DataType to : {kS32, kS8}) {
           t.Check(t.Add(t.net->AddCastLayer(), {t.In({41}, Interval{-200, 200})}, Info({1}, to)), kExact);
         }
       }},
      {"Cast keeps all bits of an integer",
       {kS32},
       [](Trial& t) {
         const Value wide = t.Add(t.net->AddCastLayer(), {Listed(t, {16777217, -3, 0})}, Info({1}, kS64));
         t.net.Expect(wide, {16777217, -3, 0}, t.name);
         t.net.Expect(t.net.Add(t.net->AddCastLayer(), {wide}, Info({1}, kBool)), {1, 1, 0}, t.name);
       }},
      {"Constant",
       {kF32, kS16},
       [](Trial& t) {
         const armnn::ConstTensor& data = t.net.Hold(Info({3, 5}, t.type));
         t.Check(t.Connect(t.net->AddConstantLayer(data), {}, {data.GetInfo()})[0], kExact);
       }},
      {"Fill",
       {kF32, kS32},
       [](Trial& t) {
         const Value shape = t.net.Input(Data::Of(Info({2}, kS32), {3, 5}));
         t.Check(t.Connect(t.net->AddFillLayer(-1.75F), {shape}, {Info({3, 5}, t.type)})[0], kExact);
       }},
      {"Rank and Shape",
       {kF32},
       [](Trial& t) {
         const Value x = t.In({2, 1, 3, 5, 4});
         const armnn::TensorInfo scalar(armnn::TensorShape(armnn::Dimensionality::Scalar), kS32);
         t.Check(t.Connect(t.net->AddRankLayer(), {x}, {scalar})[0]);
         t.Check(t.Connect(t.net->AddShapeLayer(), {x}, {Info({5}, kS32)})[0]);
       }},
  };
}

TEST_SUITE("elementwise") {
  TEST_CASE("elementwise layers") { CheckCases(ElementwiseCases()); }
  TEST_CASE("conversions and constants") { CheckCases(ConversionCases()); }
}

}  // namespace clfuse::test
