#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/ir/types.hpp"
#include "support/hash.hpp"

namespace clfuse::ir {

// The keys of tuning files depend on these numbers, so a new one goes last.
enum class Op : uint8_t {
  // Leaves
  kLiteral,
  kParameter,
  kVariable,
  kPlaceholder,
  // Its operands are the indices
  kLoad,
  // Canonical kInt arithmetic: a weighted sum plus a constant, and floor division by a positive constant
  kSum,
  kFloorDiv,
  kFloorMod,
  // Any numeric type
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMin,
  kMax,
  kShiftRight,
  // kFloat
  kMultiplyAdd,
  kPow,
  kNeg,
  kAbs,
  kExp,
  kLog,
  kSqrt,
  kSin,
  kTanh,
  kFloor,
  kCeil,
  kRound,
  kRoundToHalf,
  // kBool results
  kLess,
  kLessEqual,
  kEqual,
  kAnd,
  kOr,
  kNot,
  kSelect,
  kConvert,
  // kFloat
  kErf,
  kCos,
  kRoundToEven,
  kRoundToBfloat,
  kFmod,
  // Integers
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  // Between kFloat and kInt
  kBitcast,
};

// Inclusive bounds of a kInt value.
struct Range {
  int64_t min = INT32_MIN;
  int64_t max = INT32_MAX;

  // False if the value may have wrapped around.
  bool IsBounded() const { return min > INT32_MIN && max < INT32_MAX; }
};

struct Node;

// An immutable scalar expression, simplified as it is built and cheap to copy.
//
// Operands of different types are promoted along kBool < kInt < kLong < kFloat. Everything is evaluated
// eagerly, both arms of a Select too, and nothing traps: a load clamps each index into its axis, and an
// integer divided by zero gives zero. So guard a value with Select, never an access.
class Expr {
 public:
  Expr() : Expr(0) {}
  explicit Expr(Node node);
  // Numbers convert implicitly, so that formulas read as formulas. An integer must fit an int.
  template <std::integral T>
  Expr(T value) : Expr(IntLiteral(static_cast<int64_t>(value))) {}  // NOLINT(*-explicit-*)
  Expr(float value);                                                // NOLINT(*-explicit-*)

  const Node* operator->() const { return node_.get(); }
  const Node& operator*() const { return *node_; }

 private:
  static Expr IntLiteral(int64_t value);

  std::shared_ptr<const Node> node_;
};

// One expression for each axis.
using Index = std::vector<Expr>;

struct Node {
  Op op = Op::kLiteral;
  ValueType type = ValueType::kInt;
  std::vector<Expr> operands{};
  // kSum: one weight for each operand.
  std::vector<int64_t> weights{};
  // The value of a literal or parameter (a float's bits), the number of a variable or of a loaded tensor,
  // the constant of a sum, or a divisor.
  int64_t number = 0;
  Range range{};
  // Bit i is set if the value depends on variable i.
  uint64_t variables = 0;
  // Of a kFloat: whether a half, or a bfloat16, is known to hold the value exactly.
  bool is_half = false;
  bool is_bfloat = false;
  // Stands for the whole structure: expressions are the same exactly when their digests are.
  Digest digest{};
};

inline bool Same(const Expr& a, const Expr& b) { return a->digest == b->digest; }
// The value of a kInt, kLong or kBool literal.
std::optional<int64_t> IntegerValue(const Expr& expr);

// The value of a kFloat literal or parameter.
float FloatValue(const Node& node);

// The node `op` over operands that have one type already, folded where its value is known.
Expr Apply(Op op, ValueType type, std::vector<Expr> operands);

Expr BoolLiteral(bool value);
Expr LongLiteral(int64_t value);
// A constant that reaches the kernel as an argument, so that layers which differ only in it share a program.
// For scales and zero points.
Expr Parameter(float value);
Expr Parameter(int32_t value);
// The kInt that runs over [0, extent). Numbers go up to kLaneVariable, which is the position within a vector.
inline constexpr int kLaneVariable = 63;
Expr Variable(int number, int64_t extent);
// The finished sum of a reduction or contraction, in the expressions that follow it in one kernel.
Expr Placeholder(ValueType type);
Expr Load(int tensor, DataType type, Index index);

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr operator*(const Expr& a, const Expr& b);
// Exact where a float holds the quotient. Integers round towards zero. For indices use FloorDiv, which
// simplifies.
Expr operator/(const Expr& a, const Expr& b);
Expr FloorDiv(const Expr& a, int64_t divisor);
Expr FloorMod(const Expr& a, int64_t divisor);
// What is left of `a` after a division towards zero, for floats and integers.
Expr Fmod(const Expr& a, const Expr& b);
// Shifts count modulo the type's width. To the right keeps the sign.
Expr ShiftRight(const Expr& a, const Expr& bits);
Expr ShiftLeft(const Expr& a, const Expr& bits);
Expr BitAnd(const Expr& a, const Expr& b);
Expr BitOr(const Expr& a, const Expr& b);
Expr BitXor(const Expr& a, const Expr& b);
// A float's bits as a kInt, and back.
Expr FloatBits(const Expr& a);
Expr FloatFromBits(const Expr& a);
// a * b + c, rounded once where the device can.
Expr MultiplyAdd(const Expr& a, const Expr& b, const Expr& c);

// As std::min and std::max: `a`, unless `b` is strictly beyond it. A NaN in `a` stays, one in `b` is dropped.
Expr Min(const Expr& a, const Expr& b);
Expr Max(const Expr& a, const Expr& b);
Expr Clamp(const Expr& value, const Expr& low, const Expr& high);
Expr Abs(const Expr& a);

// The driver's pow, which may miss 5 * 5 by a few units in the last place. power.hpp has the exact one.
Expr ApproximatePow(const Expr& base, const Expr& exponent);
Expr Exp(const Expr& a);
Expr Log(const Expr& a);
// Exact where a float holds the root.
Expr Sqrt(const Expr& a);
Expr Sin(const Expr& a);
Expr Cos(const Expr& a);
Expr Erf(const Expr& a);
Expr Tanh(const Expr& a);
Expr Floor(const Expr& a);
Expr Ceil(const Expr& a);
// Halves go away from zero.
Expr Round(const Expr& a);
Expr RoundToEven(const Expr& a);
// The value converted to ValueTypeOf(type) and, for a narrow float, rounded to the nearest one.
Expr RoundTo(const Expr& a, DataType type);
inline Expr RoundToHalf(const Expr& a) { return RoundTo(a, DataType::kF16); }

Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
Expr operator>(const Expr& a, const Expr& b);
Expr operator>=(const Expr& a, const Expr& b);
Expr Equal(const Expr& a, const Expr& b);
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);
Expr operator!(const Expr& a);
// 0 <= index < extent
Expr Within(const Expr& index, int64_t extent);
Expr Select(const Expr& condition, const Expr& then, const Expr& otherwise);

// To kBool: whether it is not zero. From kFloat to an integer: towards zero, saturating, NaN as zero.
// From kLong to kInt: the low bits.
Expr Convert(const Expr& a, ValueType type);
inline Expr ToFloat(const Expr& a) { return Convert(a, ValueType::kFloat); }
inline Expr ToInt(const Expr& a) { return Convert(a, ValueType::kInt); }

// The row-major position of `index` in `shape`, and its inverse.
Expr Flatten(const Index& index, const Shape& shape);
Index Unflatten(const Expr& position, const Shape& shape);

}  // namespace clfuse::ir
