// Activations, and unary, binary and selecting operators.

#include "ops/elementwise.hpp"

#include "hosts/litert/node.hpp"
#include "ops/movement.hpp"

namespace clfuse::litert {
namespace {

using ops::BinaryOp;
using ops::UnaryOp;
using Function = ops::Activation::Function;

void GiveActivation(Builder& b, const Node& node, const ops::Activation& activation) {
  node.Give(Activate(b, activation, node.Input(), node.Result()));
}

template <Function kFunction, int kAlpha = 0, int kBeta = 0>
void LowerActivation(Builder& b, const Node& node) {
  GiveActivation(b, node, {kFunction, kAlpha, kBeta});
}

void LowerLeakyRelu(Builder& b, const Node& node) {
  GiveActivation(b, node, {Function::kLeakyRelu, node.Params<float>()});
}

void LowerGelu(Builder& b, const Node& node) {
  GiveActivation(b, node, {node.Params<bool>() ? Function::kTanhGelu : Function::kGelu});
}

template <UnaryOp kOp>
void LowerUnary(Builder& b, const Node& node) {
  node.Give(Unary(b, kOp, node.Input(), node.Result()));
}

template <BinaryOp kOp>
void LowerBinary(Builder& b, const Node& node) {
  node.Give(Binary(b, kOp, node.Input(0), node.Input(1), node.Result()));
}

template <BinaryOp kOp>
void LowerArithmetic(Builder& b, const Node& node) {
  node.Give(Binary(b, kOp, node.Input(0), node.Input(1), node.Result()), node.Params<abi::Activation>());
}

// The host compares the stored elements.
template <BinaryOp kOp>
void LowerExtremum(Builder& b, const Node& node) {
  node.Give(Binary(b, kOp, node.Input(0).Unquantized(), node.Input(1).Unquantized(), node.Result().element));
}

void LowerAddN(Builder& b, const Node& node) {
  Value sum = node.Input(0);
  for (size_t i = 1; i < node.InputCount(); ++i)
    sum = Binary(b, BinaryOp::kAdd, sum, node.Input(i), node.Result());
  node.Give(sum);
}

void LowerAnd(Builder& b, const Node& node) {
  node.Input().type.IsBool() ? LowerBinary<BinaryOp::kAnd>(b, node) : LowerBinary<BinaryOp::kBitAnd>(b, node);
}

void GiveSelection(Builder& b, const Node& node, const Value& condition) {
  node.Give(
      Where(b, condition, node.Input(1).Unquantized(), node.Input(2).Unquantized(), node.Result().element));
}

// A vector of conditions chooses along the first axis.
void LowerSelect(Builder& b, const Node& node) {
  Shape shape = node.InputShape(0);
  if (shape.size() == 1) shape.resize(node.InputShape(1).size(), 1);
  GiveSelection(b, node, Reshape(b, node.Input(0), shape));
}

void LowerSelectV2(Builder& b, const Node& node) { GiveSelection(b, node, node.Input(0)); }

}  // namespace

Rules ElementwiseRules() {
  return {
      {"ELU", LowerActivation<Function::kElu, 1>},
      {"GELU", LowerGelu},
      {"HARD_SWISH", LowerActivation<Function::kHardSwish>},
      {"LEAKY_RELU", LowerLeakyRelu},
      {"LOGISTIC", LowerActivation<Function::kSigmoid>},
      {"RELU", LowerActivation<Function::kRelu>},
      {"RELU6", LowerActivation<Function::kClip, 0, 6>},
      {"RELU_0_TO_1", LowerActivation<Function::kClip, 0, 1>},
      {"RELU_N1_TO_1", LowerActivation<Function::kClip, -1, 1>},
      {"TANH", LowerActivation<Function::kTanh>},

      {"ABS", LowerUnary<UnaryOp::kAbs>},
      {"CEIL", LowerUnary<UnaryOp::kCeil>},
      {"COS", LowerUnary<UnaryOp::kCos>},
      {"EXP", LowerUnary<UnaryOp::kExp>},
      {"FLOOR", LowerUnary<UnaryOp::kFloor>},
      {"LOG", LowerUnary<UnaryOp::kLog>},
      {"LOGICAL_NOT", LowerUnary<UnaryOp::kNot>},
      {"NEG", LowerUnary<UnaryOp::kNeg>},
      {"ROUND", LowerUnary<UnaryOp::kRoundToEven>},
      {"RSQRT", LowerUnary<UnaryOp::kRsqrt>},
      {"SIGN", LowerUnary<UnaryOp::kSign>},
      {"SIN", LowerUnary<UnaryOp::kSin>},
      {"SQRT", LowerUnary<UnaryOp::kSqrt>},
      {"SQUARE", LowerUnary<UnaryOp::kSquare>},

      {"ADD", LowerArithmetic<BinaryOp::kAdd>},
      {"ADD_N", LowerAddN},
      {"ATAN2", LowerBinary<BinaryOp::kAtan2>},
      {"BITWISE_XOR", LowerBinary<BinaryOp::kBitXor>},
      {"DIV", LowerArithmetic<BinaryOp::kDiv>},
      {"EQUAL", LowerBinary<BinaryOp::kEqual>},
      {"FLOOR_DIV", LowerBinary<BinaryOp::kFloorDiv>},
      {"FLOOR_MOD", LowerBinary<BinaryOp::kFloorMod>},
      {"GREATER", LowerBinary<BinaryOp::kGreater>},
      {"GREATER_EQUAL", LowerBinary<BinaryOp::kGreaterEqual>},
      {"LESS", LowerBinary<BinaryOp::kLess>},
      {"LESS_EQUAL", LowerBinary<BinaryOp::kLessEqual>},
      {"LOGICAL_AND", LowerBinary<BinaryOp::kAnd>},
      {"LOGICAL_OR", LowerBinary<BinaryOp::kOr>},
      {"MAXIMUM", LowerExtremum<BinaryOp::kMax>},
      {"MINIMUM", LowerExtremum<BinaryOp::kMin>},
      {"MUL", LowerArithmetic<BinaryOp::kMul>},
      {"NOT_EQUAL", LowerBinary<BinaryOp::kNotEqual>},
      {"POW", LowerBinary<BinaryOp::kPow>},
      {"PRELU", LowerBinary<BinaryOp::kPrelu>},
      {"RIGHT_SHIFT", LowerBinary<BinaryOp::kShiftRight>},
      {"SQUARED_DIFFERENCE", LowerBinary<BinaryOp::kSquaredDifference>},
      {"STABLEHLO_ADD", LowerBinary<BinaryOp::kAdd>},
      {"STABLEHLO_AND", LowerAnd},
      {"STABLEHLO_MAXIMUM", LowerExtremum<BinaryOp::kMax>},
      {"STABLEHLO_MINIMUM", LowerExtremum<BinaryOp::kMin>},
      {"STABLEHLO_MULTIPLY", LowerBinary<BinaryOp::kMul>},
      {"STABLEHLO_SHIFT_LEFT", LowerBinary<BinaryOp::kShiftLeft>},
      {"SUB", LowerArithmetic<BinaryOp::kSub>},

      {"SELECT", LowerSelect},
      {"SELECT_V2", LowerSelectV2},
  };
}

}  // namespace clfuse::litert
