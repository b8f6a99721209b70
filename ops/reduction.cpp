#include "ops/reduction.hpp"

#include <limits>

#include "compiler/ir/algorithms.hpp"
#include "ops/conversion.hpp"
#include "ops/indexing.hpp"
#include "ops/movement.hpp"

namespace clfuse::ops {
namespace {

using ir::Reducer;

// Computes `value`, a function over `kept`, in the shape that is asked for.
Value ComputeReduced(Builder& builder, const Shape& kept, const Axes& axes, ReducedAxes reduced,
                     const Type& result, const Body& value) {
  if (reduced == ReducedAxes::kKeep) return builder.Compute(kept, result, value);
  return builder.Compute(Without(kept, axes), result, [&](Index at) {
    for (const size_t axis : axes) at = Inserted(at, axis, 0);
    return value(at);
  });
}

// The result of `op` as a function over the shape in which `axes` have extent 1.
Body Reduced(ir::Graph& graph, ReduceOp op, const Value& x, const Axes& axes) {
  const auto over = [&](Reducer reducer, const Body& value) {
    return ReduceOver(graph, reducer, x.Extents(), axes, value);
  };
  const auto number = [&](const Index& at) { return x.Exactly(at); };
  const int64_t count = ir::ElementCount(Reordered(x.Extents(), axes));
  const bool integers = x.type.IsPlainInteger();
  switch (op) {
    case ReduceOp::kSum:
    case ReduceOp::kMean: {
      const int64_t divisor = op == ReduceOp::kMean ? count : 1;
      if (integers && divisor == 1) return over(Reducer::kSum, number);
      if (integers) {
        const Tensor sum =
            over(Reducer::kSum, [&](const Index& at) { return Convert(x.stored(at), ir::ValueType::kLong); });
        return [=](const Index& at) { return sum(at) / divisor; };
      }
      const Summands terms(x, count);
      const Tensor sum = over(Reducer::kSum, terms);
      return [=](const Index& at) {
        return op == ReduceOp::kMean ? terms.Decode(sum(at)) / count : terms.Decode(sum(at));
      };
    }
    case ReduceOp::kProduct:
      return over(Reducer::kProduct, number);
    case ReduceOp::kMin:
    case ReduceOp::kMax: {
      Tensor best = over(op == ReduceOp::kMin ? Reducer::kMin : Reducer::kMax, number);
      if (!integers && !x.type.IsBool()) return best;
      // The reduction of nothing is the limit of the element, not that of the accumulator.
      const ir::Range limits = LimitsOf(x.type.element);
      const Expr limit = IntegerLiteral(op == ReduceOp::kMin ? limits.max : limits.min);
      return [=](const Index& at) {
        const Expr value = count == 0 ? limit : best(at);
        return integers ? value : Convert(value, ir::ValueType::kBool);
      };
    }
    case ReduceOp::kSumOfSquares:
      return over(Reducer::kSum, [&](const Index& at) { return number(at) * number(at); });
    case ReduceOp::kL1:
      return over(Reducer::kSum, [&](const Index& at) { return Abs(number(at)); });
    case ReduceOp::kL2: {
      const Tensor squares = over(Reducer::kSum, [&](const Index& at) { return x(at) * x(at); });
      return [=](const Index& at) { return Sqrt(squares(at)); };
    }
    case ReduceOp::kLogSum: {
      const Tensor sum = over(Reducer::kSum, x);
      return [=](const Index& at) { return Log(sum(at)); };
    }
    case ReduceOp::kLogSumExp:
      break;
  }
  const Tensor peak = over(Reducer::kMax, x);
  // An infinite peak would cancel itself to NaN.
  const auto shift = [peak](const Index& at) {
    const Expr value = LoadBroadcast(peak, at);
    return Select(Abs(value) <= std::numeric_limits<float>::max(), value, 0.0F);
  };
  const Tensor sum = over(Reducer::kSum, [&](const Index& at) { return Exp(x(at) - shift(at)); });
  return [=](const Index& at) { return Log(sum(at)) + shift(at); };
}

// The order of axes that puts `axis` last.
Axes AxisLast(size_t rank, size_t axis) { return Joined(Without(AxisRange(0, rank), {axis}), {axis}); }

// Along the last axis, by doubling the reach of each element until it is the whole axis.
Tensor PrefixProduct(ir::Graph& graph, Tensor factors) {
  for (int64_t reach = 1; reach < factors.shape.back(); reach *= 2) {
    factors = graph.AddMap(factors.shape, factors.type, [&](const Index& at) {
      return Select(at.back() >= reach, factors(With(at, at.size() - 1, at.back() - reach)), 1) * factors(at);
    });
  }
  return factors;
}

Value Accumulated(Builder& builder, Reducer reducer, const Value& x, int64_t axis,
                  const CumSumOptions& options, const Type& result) {
  x.RequireType(!x.type.IsBool(), "a number");
  const size_t along = ResolveAxis(axis, x.Extents());
  if (x.Count() == 0) return Fill(builder, x.Extents(), 0, result);
  const auto directed = [&](const Index& at) {
    return options.reverse ? With(at, along, x.Extents()[along] - 1 - at[along]) : at;
  };
  const Axes order = AxisLast(x.Rank(), along);
  const ir::DataType storage = ir::StorageOf(x.Exactly(Index(x.Rank()))->type);
  const Tensor terms =
      builder.Graph().AddMap(Reordered(x.Extents(), order), storage, [&](const Index& row_at) {
        const Index at = Reordered(row_at, InverseOrder(order));
        if (!options.exclusive) return x.Exactly(directed(at));
        return Select(at[along] > 0, x.Exactly(directed(With(at, along, at[along] - 1))),
                      IdentityOf(reducer, ir::ValueType::kInt));
      });
  const Tensor sums = reducer == Reducer::kSum ? ir::PrefixSum(builder.Graph(), terms)
                                               : PrefixProduct(builder.Graph(), terms);
  return builder.Compute(x.Extents(), result,
                         [&](const Index& at) { return sums(Reordered(directed(at), order)); });
}

}  // namespace

Summands::Summands(Value x, int64_t count) : x_(std::move(x)) {
  constexpr int64_t kLongestFloatSum = 256;  // Its rounding stays under a hundredth of an 8-bit step.
  if (count <= kLongestFloatSum || !x_.type.IsQuantized() || x_.type.QuantizedAxis()) return;
  const ir::Range limits = LimitsOf(x_.type.element);
  const int64_t zero_point = x_.type.SoundQuantization().zero_point;
  const bool fits =
      BitsOf(x_.type.element) <= 16 && (limits.max - limits.min + std::abs(zero_point)) * count <= INT32_MAX;
  type_ = fits ? ir::ValueType::kInt : ir::ValueType::kLong;
}

Expr Summands::operator()(const Index& at) const {
  return type_ == ir::ValueType::kFloat ? x_(at) : Convert(x_.type.Centered(x_.stored(at), at), type_);
}

Expr Summands::Decode(const Expr& sum) const {
  return type_ == ir::ValueType::kFloat ? sum : ToFloat(sum) * x_.type.Scale({});
}

Value Reduce(Builder& builder, ReduceOp op, const Value& x, const Axes& axes, ReducedAxes reduced,
             const Type& result) {
  x.RequireType(!x.type.IsBool() || op == ReduceOp::kMin || op == ReduceOp::kMax, "a number");
  Shape kept = x.Extents();
  for (const size_t axis : axes) kept[ResolveAxis(static_cast<int64_t>(axis), kept)] = 1;
  const Body value = Reduced(builder.Graph(), op, x, axes);
  const bool grows = op == ReduceOp::kSum || op == ReduceOp::kSumOfSquares || op == ReduceOp::kL1;
  if (!grows || result.element != Element::kF16)
    return ComputeReduced(builder, kept, axes, reduced, result, value);

  constexpr float kLargestHalf = 65504;
  const Value held = ComputeReduced(builder, kept, axes, reduced, Element::kF32, [&](const Index& at) {
    return Select(Abs(value(at)) <= kLargestHalf, RoundToHalf(value(at)), value(at));
  });
  return {held.stored, result};
}

Value ArgReduce(Builder& builder, const Value& x, int64_t axis, const ArgReduceOptions& options,
                Element result) {
  Require(Type(result).IsPlainInteger(), "the result has the type {}, not an integer", NameOf(result));
  x.RequireType(!x.type.IsBool(), "a number");
  const size_t along = ResolveAxis(axis, x.Extents());
  const int64_t extent = x.Extents()[along];
  x.RequireShape(extent > 0, fmt::format("one with elements along axis {}", along));
  const auto number = [&](const Index& at) { return x.Exactly(at); };
  const Reducer reducer = options.extreme == Extreme::kLargest ? Reducer::kMax : Reducer::kMin;
  const Tensor best = ReduceOver(builder.Graph(), reducer, x.Extents(), {along}, number);
  // The least rank wins. Those of winning NaNs are negative.
  const Tensor winner =
      ReduceOver(builder.Graph(), Reducer::kMin, x.Extents(), {along}, [&](const Index& at) {
        const Expr place = options.last_wins ? extent - 1 - at[along] : at[along];
        Expr rank = Select(Equal(number(at), LoadBroadcast(best, at)), place, extent);
        if (!x.type.IsFloat()) return rank;
        const Expr may_win =
            options.nan == ArgReduceOptions::Nan::kWins ? ir::BoolLiteral(true) : Equal(at[along], 0);
        return Select(may_win && !Equal(x(at), x(at)), place - extent, rank);
      });
  return ComputeReduced(builder, winner.shape, {along}, options.reduced, result, [&](const Index& at) {
    const Expr place = Select(winner(at) < 0, winner(at) + extent, winner(at));
    return options.last_wins ? extent - 1 - place : place;
  });
}

Ranking TopK(Builder& builder, const Value& x, int64_t axis, int64_t k, Extreme extreme, Element positions) {
  x.RequireType(!x.type.IsBool(), "a number");
  const size_t along = ResolveAxis(axis, x.Extents());
  Require(k >= 0 && k <= x.Extents()[along], "{} of {} elements are asked for", k, x.Extents()[along]);
  const Shape shape = With(x.Extents(), along, k);
  if (ir::ElementCount(shape) == 0)
    return {Fill(builder, shape, 0, MovedType(x)), Fill(builder, shape, 0, positions)};

  const Axes order = AxisLast(x.Rank(), along);
  const Value rows = Transpose(builder, x, order);
  const bool integers = x.type.IsPlainInteger();
  const ir::DataType key_type =
      integers ? ir::StorageOf(ir::ValueTypeOf(x.type.Storage())) : ir::DataType::kF32;
  const Tensor keys = builder.Graph().AddMap(rows.Extents(), key_type, [&](const Index& at) {
    if (extreme == Extreme::kLargest) return rows.Exactly(at);
    return integers ? -1 - rows.stored(at) : -rows(at);
  });
  const Value best =
      Transpose(builder, {ir::TopPositions(builder.Graph(), keys, k), Element::kS32}, InverseOrder(order));
  return {GatherElements(builder, x, best, axis), Cast(builder, best, positions)};
}

Value CumSum(Builder& builder, const Value& x, int64_t axis, const CumSumOptions& options,
             const Type& result) {
  return Accumulated(builder, Reducer::kSum, x, axis, options, result);
}

Value CumProduct(Builder& builder, const Value& x, int64_t axis, const CumSumOptions& options,
                 const Type& result) {
  return Accumulated(builder, Reducer::kProduct, x, axis, options, result);
}

}  // namespace clfuse::ops
