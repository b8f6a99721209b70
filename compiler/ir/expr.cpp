#include "compiler/ir/expr.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/ir/linear.hpp"
#include "compiler/ir/tracing.hpp"
#include "support/error.hpp"
#include "support/half.hpp"

namespace clfuse::ir {
namespace {

Digest DigestOf(const Node& node) {
  thread_local std::vector<uint64_t> words;
  words.assign({static_cast<uint64_t>(node.op) << 8 | static_cast<uint64_t>(node.type),
                static_cast<uint64_t>(node.number), static_cast<uint64_t>(node.range.max)});
  for (const Expr& operand : node.operands)
    words.insert(words.end(), {operand->digest.high, operand->digest.low});
  words.insert(words.end(), node.weights.begin(), node.weights.end());
  return Hash(words.data(), words.size() * sizeof(uint64_t));
}

Range RangeOf(DataType type) {
  switch (type) {
    case DataType::kU8:
      return {0, UINT8_MAX};
    case DataType::kS8:
      return {INT8_MIN, INT8_MAX};
    case DataType::kS16:
      return {INT16_MIN, INT16_MAX};
    case DataType::kU16:
      return {0, UINT16_MAX};
    case DataType::kU4:
      return {0, 15};
    case DataType::kS4:
      return {-8, 7};
    default:
      return {};
  }
}

// The bounds of a kInt result.
Range RangeOf(Op op, const std::vector<Expr>& operands) {
  if (operands.size() < 2) return {};
  const Range a = operands[operands.size() - 2]->range;
  const Range b = operands.back()->range;
  switch (op) {
    case Op::kMul: {
      const auto [min, max] = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
      return RangeOrWrapped(min, max);
    }
    case Op::kMin:
      return {std::min(a.min, b.min), std::min(a.max, b.max)};
    case Op::kMax:
      return {std::max(a.min, b.min), std::max(a.max, b.max)};
    case Op::kSelect:
      return {std::min(a.min, b.min), std::max(a.max, b.max)};
    case Op::kBitAnd:
      return b.min >= 0 ? Range{0, b.max} : Range{};
    default:
      return {};
  }
}

// Sets `is_half` and `is_bfloat` for all but loads, whose storage tells.
void InferPrecision(Node& node) {
  switch (node.op) {
    case Op::kLiteral:
      node.is_half = HalfToFloat(FloatToHalf(FloatValue(node))) == FloatValue(node);
      node.is_bfloat = (node.number & 0xffff) == 0;
      break;
    case Op::kMin:
    case Op::kMax:
    case Op::kNeg:
    case Op::kAbs:
    case Op::kSelect:
      node.is_half = node.is_bfloat = true;
      for (const Expr& operand : node.operands) {
        if (operand->type != ValueType::kFloat) continue;
        node.is_half = node.is_half && operand->is_half;
        node.is_bfloat = node.is_bfloat && operand->is_bfloat;
      }
      break;
    case Op::kLoad:
      break;
    default:
      node.is_half = node.op == Op::kRoundToHalf;
      node.is_bfloat = node.op == Op::kRoundToBfloat;
  }
}

Expr WeightedSum(int64_t a_weight, const Expr& a, int64_t b_weight, const Expr& b) {
  Linear sum;
  sum.Add(a_weight, a);
  sum.Add(b_weight, b);
  return sum.Build();
}

std::optional<Expr> FoldInts(Op op, const Expr& a, const Expr& b) {
  const bool by_range = !Tracing::IsOn() || (a->op == Op::kLiteral && b->op == Op::kLiteral);
  const bool below = by_range && a->range.max < b->range.min;
  const bool above = by_range && a->range.min > b->range.max;
  const bool at_most = (by_range && a->range.max <= b->range.min) || Same(a, b);
  const bool at_least = (by_range && a->range.min >= b->range.max) || Same(a, b);
  switch (op) {
    case Op::kAdd:
      return WeightedSum(1, a, 1, b);
    case Op::kSub:
      return WeightedSum(1, a, -1, b);
    case Op::kMul:
      if (a->op == Op::kLiteral) return WeightedSum(0, a, a->number, b);
      if (b->op == Op::kLiteral) return WeightedSum(b->number, a, 0, b);
      break;
    case Op::kMin:
      if (at_most || at_least) return at_most ? a : b;
      break;
    case Op::kMax:
      if (at_most || at_least) return at_least ? a : b;
      break;
    case Op::kLess:
      if (below || at_least) return BoolLiteral(below);
      break;
    case Op::kLessEqual:
      if (at_most || above) return BoolLiteral(at_most);
      break;
    case Op::kEqual:
      if (below || above || Same(a, b)) return BoolLiteral(Same(a, b));
      break;
    default:
      break;
  }
  return std::nullopt;
}

// `decisive` is the value of either operand that settles the result.
std::optional<Expr> FoldLogic(bool decisive, const Expr& a, const Expr& b) {
  if (a->op == Op::kLiteral) return (a->number != 0) == decisive ? a : b;
  if (b->op == Op::kLiteral) return (b->number != 0) == decisive ? b : a;
  if (Same(a, b)) return a;
  return std::nullopt;
}

// Floats are never folded, so that only the device rounds.
std::optional<Expr> Fold(Op op, ValueType type, const std::vector<Expr>& operands) {
  const Expr& first = operands.front();
  const std::optional<int64_t> known = IntegerValue(first);
  if (op == Op::kSelect && known) return operands[*known != 0 ? 1 : 2];
  if (op == Op::kSelect && Same(operands[1], operands[2])) return operands[1];
  if (op == Op::kAnd || op == Op::kOr) return FoldLogic(op == Op::kOr, first, operands[1]);
  if ((op == Op::kRoundToHalf && first->is_half) || (op == Op::kRoundToBfloat && first->is_bfloat))
    return first;
  if (op == Op::kNot && known) return BoolLiteral(*known == 0);
  if (op == Op::kConvert && known && type == ValueType::kFloat) return static_cast<float>(*known);
  if (op == Op::kConvert && known && type == ValueType::kLong) return LongLiteral(*known);
  if (operands.size() == 2 && first->type == ValueType::kInt) return FoldInts(op, first, operands[1]);
  return std::nullopt;
}

ValueType CommonType(const Expr& a, const Expr& b) { return std::max({a->type, b->type, ValueType::kInt}); }

Expr Arithmetic(Op op, const Expr& a, const Expr& b) {
  const ValueType type = CommonType(a, b);
  return Apply(op, type, {Convert(a, type), Convert(b, type)});
}

Expr Comparison(Op op, const Expr& a, const Expr& b) {
  const ValueType type = CommonType(a, b);
  return Apply(op, ValueType::kBool, {Convert(a, type), Convert(b, type)});
}

Expr Bitwise(Op op, const Expr& a, const Expr& b) {
  Require(CommonType(a, b) != ValueType::kFloat, "a bit operation is given a float");
  return Arithmetic(op, a, b);
}

// Converts all operands to `type`, which is the result's too.
Expr ApplyAs(ValueType type, Op op, std::vector<Expr> operands) {
  for (Expr& operand : operands) operand = Convert(operand, type);
  return Apply(op, type, std::move(operands));
}

}  // namespace

Expr::Expr(Node node) {
  for (const Expr& operand : node.operands) node.variables |= operand->variables;
  if (node.type == ValueType::kFloat) InferPrecision(node);
  node.digest = DigestOf(node);
  node_ = std::make_shared<const Node>(std::move(node));
}

Expr::Expr(float value) : Expr(Node{.type = ValueType::kFloat, .number = std::bit_cast<uint32_t>(value)}) {}

Expr Expr::IntLiteral(int64_t value) {
  Require(std::in_range<int32_t>(value), "the number {} is past the 32 bits of an index", value);
  return Expr(Node{.number = value, .range = {value, value}});
}

std::optional<int64_t> IntegerValue(const Expr& expr) {
  if (expr->op != Op::kLiteral || expr->type == ValueType::kFloat) return std::nullopt;
  return expr->number;
}

float FloatValue(const Node& node) { return std::bit_cast<float>(static_cast<uint32_t>(node.number)); }

Expr Apply(Op op, ValueType type, std::vector<Expr> operands) {
  if (std::optional<Expr> folded = Fold(op, type, operands)) return *folded;
  const Range range = type == ValueType::kInt ? RangeOf(op, operands) : Range{};
  if (range.min == range.max) return range.min;
  return Expr(Node{.op = op, .type = type, .operands = std::move(operands), .range = range});
}

Expr BoolLiteral(bool value) { return Expr(Node{.type = ValueType::kBool, .number = value ? 1 : 0}); }
Expr LongLiteral(int64_t value) { return Expr(Node{.type = ValueType::kLong, .number = value}); }
Expr Parameter(int32_t value) { return Expr(Node{.op = Op::kParameter, .number = value}); }

Expr Parameter(float value) {
  return Expr(
      Node{.op = Op::kParameter, .type = ValueType::kFloat, .number = std::bit_cast<uint32_t>(value)});
}

Expr Variable(int number, int64_t extent) {
  if (extent <= 1) return 0;
  return Expr(Node{
      .op = Op::kVariable, .number = number, .range = {0, extent - 1}, .variables = uint64_t{1} << number});
}

Expr Placeholder(ValueType type) {
  return Expr(Node{.op = Op::kPlaceholder, .type = type, .variables = uint64_t{1} << kLaneVariable});
}

Expr Load(int tensor, DataType type, Index index) {
  for (Expr& position : index) position = ToInt(position);
  return Expr(Node{.op = Op::kLoad,
                   .type = ValueTypeOf(type),
                   .operands = std::move(index),
                   .number = tensor,
                   .range = RangeOf(type),
                   .is_half = type == DataType::kF16,
                   .is_bfloat = type == DataType::kBF16});
}

Expr operator+(const Expr& a, const Expr& b) { return Arithmetic(Op::kAdd, a, b); }
Expr operator-(const Expr& a, const Expr& b) { return Arithmetic(Op::kSub, a, b); }
Expr operator*(const Expr& a, const Expr& b) { return Arithmetic(Op::kMul, a, b); }
Expr operator-(const Expr& a) { return a->type == ValueType::kFloat ? Apply(Op::kNeg, a->type, {a}) : 0 - a; }
Expr ShiftRight(const Expr& a, const Expr& bits) { return Bitwise(Op::kShiftRight, a, bits); }
Expr ShiftLeft(const Expr& a, const Expr& bits) { return Bitwise(Op::kShiftLeft, a, bits); }
Expr BitAnd(const Expr& a, const Expr& b) { return Bitwise(Op::kBitAnd, a, b); }
Expr BitOr(const Expr& a, const Expr& b) { return Bitwise(Op::kBitOr, a, b); }
Expr BitXor(const Expr& a, const Expr& b) { return Bitwise(Op::kBitXor, a, b); }
Expr FloatBits(const Expr& a) { return Apply(Op::kBitcast, ValueType::kInt, {ToFloat(a)}); }
Expr FloatFromBits(const Expr& a) { return Apply(Op::kBitcast, ValueType::kFloat, {ToInt(a)}); }

Expr operator/(const Expr& a, const Expr& b) {
  if (CommonType(a, b) == ValueType::kFloat || IntegerValue(b).value_or(0) > 0)
    return Arithmetic(Op::kDiv, a, b);
  // Zero traps on some devices, and so does the least integer divided by -1.
  const Expr traps = Equal(b, 0) || Equal(b, -1);
  return Select(traps, a * b, Arithmetic(Op::kDiv, a, Select(traps, 1, b)));
}

Expr Fmod(const Expr& a, const Expr& b) {
  return CommonType(a, b) == ValueType::kFloat ? Arithmetic(Op::kFmod, a, b) : a - a / b * b;
}

Expr MultiplyAdd(const Expr& a, const Expr& b, const Expr& c) {
  if (std::max(CommonType(a, b), c->type) != ValueType::kFloat) return a * b + c;
  return ApplyAs(ValueType::kFloat, Op::kMultiplyAdd, {a, b, c});
}

Expr Min(const Expr& a, const Expr& b) { return Arithmetic(Op::kMin, a, b); }
Expr Max(const Expr& a, const Expr& b) { return Arithmetic(Op::kMax, a, b); }
Expr Clamp(const Expr& value, const Expr& low, const Expr& high) { return Min(Max(value, low), high); }
Expr Abs(const Expr& a) { return a->type == ValueType::kFloat ? Apply(Op::kAbs, a->type, {a}) : Max(a, -a); }

Expr ApproximatePow(const Expr& base, const Expr& exponent) {
  return ApplyAs(ValueType::kFloat, Op::kPow, {base, exponent});
}
Expr Exp(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kExp, {a}); }
Expr Log(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kLog, {a}); }
Expr Sqrt(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kSqrt, {a}); }
Expr Sin(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kSin, {a}); }
Expr Tanh(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kTanh, {a}); }
Expr Floor(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kFloor, {a}); }
Expr Ceil(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kCeil, {a}); }
Expr Round(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kRound, {a}); }
Expr RoundToEven(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kRoundToEven, {a}); }
Expr Cos(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kCos, {a}); }
Expr Erf(const Expr& a) { return ApplyAs(ValueType::kFloat, Op::kErf, {a}); }

Expr RoundTo(const Expr& a, DataType type) {
  if (type == DataType::kF16) return ApplyAs(ValueType::kFloat, Op::kRoundToHalf, {a});
  if (type == DataType::kBF16) return ApplyAs(ValueType::kFloat, Op::kRoundToBfloat, {a});
  return Convert(a, ValueTypeOf(type));
}

Expr operator<(const Expr& a, const Expr& b) { return Comparison(Op::kLess, a, b); }
Expr operator<=(const Expr& a, const Expr& b) { return Comparison(Op::kLessEqual, a, b); }
Expr operator>(const Expr& a, const Expr& b) { return b < a; }
Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
Expr Equal(const Expr& a, const Expr& b) { return Comparison(Op::kEqual, a, b); }
Expr operator&&(const Expr& a, const Expr& b) { return ApplyAs(ValueType::kBool, Op::kAnd, {a, b}); }
Expr operator||(const Expr& a, const Expr& b) { return ApplyAs(ValueType::kBool, Op::kOr, {a, b}); }
Expr operator!(const Expr& a) { return ApplyAs(ValueType::kBool, Op::kNot, {a}); }
Expr Within(const Expr& index, int64_t extent) { return 0 <= index && index < extent; }

Expr Select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  const ValueType type = std::max(then->type, otherwise->type);
  if (type == ValueType::kBool) return (condition && then) || (!condition && otherwise);
  return Apply(Op::kSelect, type,
               {Convert(condition, ValueType::kBool), Convert(then, type), Convert(otherwise, type)});
}

Expr Convert(const Expr& a, ValueType type) {
  if (a->type == type) return a;
  if (type == ValueType::kBool) return !Equal(a, 0);
  if (a->type == ValueType::kBool) return Select(a, Convert(1, type), Convert(0, type));
  return Apply(Op::kConvert, type, {a});
}

}  // namespace clfuse::ir
