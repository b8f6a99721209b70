#include "ops/pattern.hpp"

#include <algorithm>

#include "ops/conversion.hpp"
#include "ops/reduction.hpp"

namespace clfuse::ops {

Value KeepTriangle(Builder& builder, const Value& x, Triangle triangle, const Value& offset) {
  x.RequireShape(x.Rank() >= 2, "matrices");
  offset.RequireCount(1);
  const Type type = MovedType(x);
  return builder.Store(x.Extents(), type, [&](const Index& at) {
    const Expr diagonal = at.back() - at[at.size() - 2];
    const Expr limit = offset.Exactly(Index(offset.Rank()));
    return Select(triangle == Triangle::kUpper ? diagonal >= limit : diagonal <= limit,
                  x.Transcode(at, type, at), type.EncodeConstant(0.0F));
  });
}

Value Eye(Builder& builder, int64_t rows, int64_t columns, int64_t offset, const Type& result) {
  return builder.Store({rows, columns}, result, [&](const Index& at) {
    return Select(Equal(at[1] - at[0], std::clamp(offset, -rows, columns)), result.EncodeConstant(1.0F, at),
                  result.EncodeConstant(0.0F, at));
  });
}

Value OneHot(Builder& builder, const Value& indices, const Value& on, const Value& off,
             const OneHotOptions& options, const Type& result) {
  on.RequireCount(1);
  off.RequireCount(1);
  const Value whole = indices.type.IsPlainInteger() ? indices : Cast(builder, indices, Element::kS32);
  const size_t axis = ResolveAxis(options.axis, Shape(indices.Rank() + 1, 1));
  return builder.Store(Inserted(indices.Extents(), axis, options.depth), result, [&](const Index& at) {
    const Expr index = whole.stored(Without(at, {axis}));
    Expr hot = Equal(index, at[axis]);
    if (options.negative_indices) hot = hot || Equal(index, at[axis] - IntegerLiteral(options.depth));
    return Select(hot, on.Transcode(Index(on.Rank()), result, at),
                  off.Transcode(Index(off.Rank()), result, at));
  });
}

Value Hardmax(Builder& builder, const Value& x, int64_t axis, const Type& result) {
  const size_t along = ResolveAxis(axis, x.Extents());
  if (x.Count() == 0) return Fill(builder, x.Extents(), 0, result);
  const Value winner = ArgReduce(builder, x, axis, {}, Element::kS32);
  return builder.Compute(x.Extents(), result, [&](const Index& at) {
    return Select(Equal(LoadBroadcast(winner.stored, at), at[along]), 1.0F, 0.0F);
  });
}

Value ReverseSequences(Builder& builder, const Value& x, const Value& lengths, int64_t batch_axis,
                       int64_t time_axis) {
  const size_t batch = ResolveAxis(batch_axis, x.Extents());
  const size_t time = ResolveAxis(time_axis, x.Extents());
  Require(batch != time, "axis {} is both the batch and the time", batch);
  lengths.RequireType(lengths.type.IsPlainInteger(), "an integer");
  lengths.RequireShape({x.Extents()[batch]});
  return builder.Move(x, x.Extents(), [&](const Index& at) {
    const Expr length = ToInt(Clamp(lengths.stored({at[batch]}), 0, x.Extents()[time]));
    return With(at, time, Select(at[time] < length, length - 1 - at[time], at[time]));
  });
}

Value WriteSequences(Builder& builder, const Value& x, const Value& update,
                     const std::optional<Value>& starts, int64_t axis, bool circular) {
  const size_t along = ResolveAxis(axis, x.Extents());
  Require(along > 0, "the sequence's axis is the batch");
  update.RequireRank(x.Rank());
  const int64_t extent = x.Extents()[along];
  const int64_t length = update.Extents()[along];
  update.RequireShape(With(x.Extents(), along, std::min(length, extent)));
  if (starts) starts->RequireShape({x.Extents()[0]});
  const Type type = MovedType(x);
  return builder.Store(x.Extents(), type, [&](const Index& at) {
    const Expr start = starts ? starts->Exactly({at[0]}) : 0;
    const Expr position = circular ? FloorMod(at[along] - ToInt(start - start / extent * extent), extent)
                                   : at[along] - ToInt(Clamp(start, -extent, extent));
    return Select(Within(position, length), update.Transcode(With(at, along, position), type, at),
                  x.Transcode(at, type, at));
  });
}

}  // namespace clfuse::ops
