#include "compiler/ir/scalar.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "support/error.hpp"
#include "support/half.hpp"

namespace clfuse::ir {
namespace {

template <typename T>
T Read(const void* elements, int64_t position) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(elements) + position * int64_t{sizeof value},
              sizeof value);
  return value;
}

template <typename T>
void Write(void* elements, int64_t position, T value) {
  std::memcpy(static_cast<std::byte*>(elements) + position * int64_t{sizeof value}, &value, sizeof value);
}

float ComputeFloat(Op op, float a, float b) {
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return a * b;
    case Op::kDiv:
      return a / b;
    case Op::kFmod:
      return std::fmod(a, b);
    case Op::kMin:
      return std::min(a, b);
    case Op::kMax:
      return std::max(a, b);
    case Op::kPow:
      return std::pow(a, b);
    case Op::kNeg:
      return -a;
    case Op::kAbs:
      return std::abs(a);
    case Op::kExp:
      return std::exp(a);
    case Op::kLog:
      return std::log(a);
    case Op::kSqrt:
      return std::sqrt(a);
    case Op::kSin:
      return std::sin(a);
    case Op::kCos:
      return std::cos(a);
    case Op::kTanh:
      return std::tanh(a);
    case Op::kErf:
      return std::erf(a);
    case Op::kFloor:
      return std::floor(a);
    case Op::kCeil:
      return std::ceil(a);
    case Op::kRound:
      return std::round(a);
    case Op::kRoundToEven:
      return std::nearbyint(a);
    case Op::kRoundToHalf:
      return HalfToFloat(FloatToHalf(a));
    case Op::kRoundToBfloat:
      return BfloatToFloat(FloatToBfloat(a));
    default:
      Fail("operation {} takes no floats", static_cast<int>(op));
  }
}

// Wraps around at 64 bits.
int64_t ComputeInteger(const Node& node, int64_t a, int64_t b) {
  const auto bits = static_cast<uint64_t>(a);
  const int64_t shift = b & (node.type == ValueType::kLong ? 63 : 31);
  switch (node.op) {
    case Op::kAdd:
      return static_cast<int64_t>(bits + static_cast<uint64_t>(b));
    case Op::kSub:
      return static_cast<int64_t>(bits - static_cast<uint64_t>(b));
    case Op::kMul:
      return static_cast<int64_t>(bits * static_cast<uint64_t>(b));
    case Op::kDiv:
      return a / b;
    case Op::kFloorDiv:
      return a / node.number - (a % node.number < 0 ? 1 : 0);
    case Op::kFloorMod:
      return (a % node.number + node.number) % node.number;
    case Op::kMin:
      return std::min(a, b);
    case Op::kMax:
      return std::max(a, b);
    case Op::kShiftRight:
      return a >> shift;
    case Op::kShiftLeft:
      return a << shift;
    case Op::kAnd:
    case Op::kBitAnd:
      return a & b;
    case Op::kOr:
    case Op::kBitOr:
      return a | b;
    case Op::kBitXor:
      return a ^ b;
    case Op::kNot:
      return 1 - a;
    default:
      Fail("operation {} takes no integers", static_cast<int>(node.op));
  }
}

Scalar Wrapped(int64_t value, ValueType type) {
  return {type == ValueType::kInt ? static_cast<int32_t>(value) : value};
}

Scalar Converted(Scalar value, ValueType from, ValueType to) {
  if (to == ValueType::kFloat) return {.real = static_cast<float>(value.integer)};
  if (from != ValueType::kFloat) return Wrapped(value.integer, to);
  const int64_t most = to == ValueType::kLong ? INT64_MAX : INT32_MAX;
  if (std::abs(value.real) >= static_cast<float>(most)) return {value.real > 0 ? most : -most - 1};
  return {std::isnan(value.real) ? 0 : static_cast<int64_t>(value.real)};
}

}  // namespace

Scalar ReadElement(const void* elements, DataType type, int64_t position) {
  const auto nibble = [&] { return Read<uint8_t>(elements, position / 2) >> (position % 2 * 4) & 15; };
  switch (type) {
    case DataType::kF32:
      return {.real = Read<float>(elements, position)};
    case DataType::kF16:
      return {.real = HalfToFloat(Read<uint16_t>(elements, position))};
    case DataType::kBF16:
      return {.real = BfloatToFloat(Read<uint16_t>(elements, position))};
    case DataType::kU4:
      return {nibble()};
    case DataType::kS4:
      return {(nibble() ^ 8) - 8};
    case DataType::kU8:
      return {Read<uint8_t>(elements, position)};
    case DataType::kS8:
      return {Read<int8_t>(elements, position)};
    case DataType::kU16:
      return {Read<uint16_t>(elements, position)};
    case DataType::kS16:
      return {Read<int16_t>(elements, position)};
    case DataType::kU32:
      return {Read<uint32_t>(elements, position)};
    case DataType::kS32:
      return {Read<int32_t>(elements, position)};
    case DataType::kS64:
      break;
  }
  return {Read<int64_t>(elements, position)};
}

void WriteElement(void* elements, DataType type, int64_t position, Scalar value) {
  if (type == DataType::kF32) return Write(elements, position, value.real);
  if (type == DataType::kF16) return Write(elements, position, FloatToHalf(value.real));
  if (type == DataType::kBF16) return Write(elements, position, FloatToBfloat(value.real));
  switch (SizeOf(type)) {
    case 1:
      return Write(elements, position, static_cast<uint8_t>(value.integer));
    case 2:
      return Write(elements, position, static_cast<uint16_t>(value.integer));
    case 4:
      return Write(elements, position, static_cast<uint32_t>(value.integer));
    default:
      return Write(elements, position, value.integer);
  }
}

Scalar Compute(const Node& node, std::span<const Scalar> operands) {
  const bool is_float = node.type == ValueType::kFloat;
  if (operands.empty()) return is_float ? Scalar{.real = FloatValue(node)} : Scalar{node.number};
  const Scalar a = operands.front();
  const Scalar b = operands.back();
  const ValueType from = node.operands[0]->type;
  const auto order = [&] {
    return from == ValueType::kFloat ? a.real <=> b.real : std::partial_ordering(a.integer <=> b.integer);
  };
  switch (node.op) {
    case Op::kSum: {
      Scalar sum{node.number};
      for (size_t i = 0; i < operands.size(); ++i)
        sum = Wrapped(sum.integer + node.weights[i] * operands[i].integer, node.type);
      return sum;
    }
    case Op::kMultiplyAdd:
      return {.real = std::fma(a.real, operands[1].real, b.real)};
    case Op::kLess:
      return {std::is_lt(order()) ? 1 : 0};
    case Op::kLessEqual:
      return {std::is_lteq(order()) ? 1 : 0};
    case Op::kEqual:
      return {std::is_eq(order()) ? 1 : 0};
    case Op::kSelect:
      return a.integer != 0 ? operands[1] : b;
    case Op::kConvert:
      return Converted(a, from, node.type);
    case Op::kBitcast:
      return {std::bit_cast<int32_t>(a.real), std::bit_cast<float>(static_cast<int32_t>(a.integer))};
    default:
      return is_float ? Scalar{.real = ComputeFloat(node.op, a.real, b.real)}
                      : Wrapped(ComputeInteger(node, a.integer, b.integer), node.type);
  }
}

}  // namespace clfuse::ir
