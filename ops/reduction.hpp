#pragma once

#include "ops/builder.hpp"

// Operators that combine or rank the elements along some axes.
namespace clfuse::ops {

enum class ReduceOp : uint8_t {
  kSum,
  // Of integers, it rounds towards zero.
  kMean,
  kProduct,
  // These pass over NaN. On booleans they are "all" and "any".
  kMin,
  kMax,
  kSumOfSquares,
  kL1,
  kL2,
  kLogSum,
  kLogSumExp,
};

// Whether reduced axes stay, with extent 1.
enum class ReducedAxes : uint8_t { kKeep, kDrop };

// `axes` are as ResolveAxes gives them. Without any, each element is reduced by itself.
//
// Models spell a mean as a sum and a factor. So a float16 sum is held in float32, and keeps a value that is
// too large for a half until it leaves the graph.
Value Reduce(Builder& builder, ReduceOp op, const Value& x, const Axes& axes, ReducedAxes reduced,
             const Type& result);

enum class Extreme : uint8_t { kLargest, kSmallest };

struct ArgReduceOptions {
  enum class Nan : uint8_t { kWins, kWinsIfFirst };

  Extreme extreme = Extreme::kLargest;
  // Among equal elements.
  bool last_wins = false;
  Nan nan = Nan::kWins;
  ReducedAxes reduced = ReducedAxes::kKeep;
};

// The position of the extreme element.
Value ArgReduce(Builder& builder, const Value& x, int64_t axis, const ArgReduceOptions& options,
                Element result);

struct Ranking {
  Value values;
  Value positions;
};

// The `k` most extreme elements, best first. Of equal elements the first comes first.
Ranking TopK(Builder& builder, const Value& x, int64_t axis, int64_t k, Extreme extreme, Element positions);

struct CumSumOptions {
  // Leaves out the element itself.
  bool exclusive = false;
  // Sums from the end.
  bool reverse = false;
};

Value CumSum(Builder& builder, const Value& x, int64_t axis, const CumSumOptions& options,
             const Type& result);

// The same with products.
Value CumProduct(Builder& builder, const Value& x, int64_t axis, const CumSumOptions& options,
                 const Type& result);

// The terms of sums of `count` elements of `x`. A long sum of quantized elements is taken in integers, since
// a float would drift by whole steps.
class Summands {
 public:
  Summands(Value x, int64_t count);

  Expr operator()(const Index& at) const;
  Expr Zero() const { return Convert(Expr(0), type_); }
  // The real number that a sum of them stands for.
  Expr Decode(const Expr& sum) const;

 private:
  Value x_;
  ir::ValueType type_ = ir::ValueType::kFloat;
};

}  // namespace clfuse::ops
