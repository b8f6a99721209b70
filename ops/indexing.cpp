#include "ops/indexing.hpp"

#include <algorithm>
#include <limits>

#include "ops/conversion.hpp"

namespace clfuse::ops {
namespace {

void RequireIndices(const Value& indices) {
  indices.RequireType(indices.type.IsPlainInteger(), "an integer");
}

Expr PositionFromData(const Expr& index, int64_t extent) {
  Require(extent > 0, "an index selects from an axis without elements");
  const Expr bounded = ToInt(Clamp(index, -extent, extent - 1));
  return Select(bounded < 0, bounded + extent, bounded);
}

Expr IndexIsValid(const Expr& index, int64_t extent) { return index >= -extent && index < extent; }

void RequireSharedBatch(const Value& x, const Value& indices, size_t batch_axes) {
  indices.RequireShape(batch_axes <= std::min(x.Rank(), indices.Rank()) &&
                           Part(x.Extents(), 0, batch_axes) == Part(indices.Extents(), 0, batch_axes),
                       fmt::format("one that shares {} axes with {}", batch_axes, Describe(x.Extents())));
}

// Indices whose last axis holds positions along several axes of `x`.
struct IndexTuples {
  IndexTuples(const Value& x, const Value& indices, size_t batch_axes)
      : tuples(indices.stored), first(batch_axes), outer(indices.Rank() - 1) {
    RequireIndices(indices);
    indices.RequireShape(indices.Rank() > batch_axes, "one with an axis for the positions");
    RequireSharedBatch(x, indices, batch_axes);
    last = first + static_cast<size_t>(tuples.shape.back());
    x.RequireShape(last <= x.Rank(), fmt::format("one with the {} axes that each index names", last - first));
    shape = Joined(Part(tuples.shape, 0, outer), Part(x.Extents(), last, x.Rank()));
  }

  Expr Along(size_t axis, const Index& at) const {
    return tuples(Joined(Part(at, 0, outer), {axis - first}));
  }

  // The element of a tensor of `extents` that `at`, an index into `shape`, stands for.
  Index Target(const Index& at, const Shape& extents) const {
    Index target = Part(at, 0, first);
    for (size_t axis = first; axis < last; ++axis)
      target.push_back(PositionFromData(Along(axis, at), extents[axis]));
    return Joined(target, Part(at, outer, at.size()));
  }

  Tensor tuples;
  // The axes [first, last) of `x` are named.
  size_t first;
  size_t last = 0;
  // How many axes count the tuples.
  size_t outer;
  // Of all that is selected.
  Shape shape;
};

bool AscendBelow(const Axes& axes, size_t rank) {
  return std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end() &&
         (axes.empty() || axes.back() < rank);
}

// Slices of `x` at vectors of indices.
struct IndexedSlices {
  IndexedSlices(const Value& x, const Value& indices, const SliceAxes& slice_axes)
      : starts(indices.stored), axes(slice_axes), rank(x.Rank()), batch(indices.Extents()) {
    RequireIndices(indices);
    const bool has_vectors = axes.index_vector < indices.Rank();
    if (has_vectors) batch = Without(batch, {axes.index_vector});
    Require(axes.index_vector <= indices.Rank() &&
                std::ssize(axes.indexed) == (has_vectors ? starts.shape[axes.index_vector] : 1) &&
                std::ranges::all_of(axes.indexed, [&](size_t axis) { return axis < rank; }) &&
                AscendBelow(axes.collapsed, rank) &&
                AscendBelow(axes.window, batch.size() + axes.window.size()) &&
                axes.window.size() + axes.collapsed.size() == rank,
            "its axes do not fit {} and {}", Describe(x.Extents()), Describe(starts.shape));
    spanned = Without(AxisRange(0, rank), axes.collapsed);
  }

  // The element of `x` for one of the slices' tensor, with each start between `least` and `most`.
  Index Position(const Index& at, const Shape& least, const Shape& most) const {
    Index position(rank);
    const Index vector = Without(at, axes.window);
    for (size_t i = 0; i < axes.indexed.size(); ++i) {
      const size_t axis = axes.indexed[i];
      const bool has_vectors = vector.size() < starts.shape.size();
      const Expr start = starts(has_vectors ? Inserted(vector, axes.index_vector, i) : vector);
      position[axis] = ToInt(Clamp(start, least[axis], most[axis]));
    }
    for (size_t i = 0; i < spanned.size(); ++i)
      position[spanned[i]] = position[spanned[i]] + at[axes.window[i]];
    return position;
  }

  Tensor starts;
  SliceAxes axes;
  size_t rank;
  // The extents that count the vectors.
  Shape batch;
  // The axis of `x` for each of `axes.window`.
  Axes spanned;
};

size_t ElementAxis(const Value& x, const Value& indices, int64_t axis) {
  RequireIndices(indices);
  const size_t along = ResolveAxis(axis, x.Extents());
  indices.RequireRank(x.Rank());
  for (size_t other = 0; other < x.Rank(); ++other) {
    indices.RequireShape(other == along || indices.Extents()[other] <= x.Extents()[other],
                         "one within " + Describe(x.Extents()));
  }
  return along;
}

struct Destination {
  Index target;
  Expr valid;
};

// Updates may collide only if they differ along `colliding`, some of their axes.
Value Scatter(Builder& builder, const Value& x, const Value& updates, const Axes& colliding,
              const ScatterOptions& options, const std::function<Destination(const Index& at)>& destination) {
  if (updates.Count() == 0 || x.Count() == 0) return x;
  // Halves and quantized numbers are combined as floats, and narrow integers wrap around only at the end.
  const bool widens = options.reducer && (!x.type.IsPlainInteger() || BitsOf(x.type.element) < 32);
  const Type wide = x.type.IsPlainInteger() ? Element::kS32 : Element::kF32;
  const Type type = widens ? wide : MovedType(x);
  const Value base =
      builder.Store(x.Extents(), type, [&](const Index& at) { return x.Transcode(at, type, at); });

  const Axes serial = options.unique_indices ? Axes() : colliding;
  const Axes parallel = Without(AxisRange(0, updates.Rank()), serial);
  const Axes to_update = InverseOrder(Joined(parallel, serial));
  const Tensor scattered = builder.Graph().AddScatter(
      base.stored, Reordered(updates.Extents(), parallel), Reordered(updates.Extents(), serial),
      [&](const Index& index) {
        const Index at = Reordered(index, to_update);
        const auto [target, valid] = destination(at);
        return ir::Update{target, updates.Transcode(at, type, {}), valid};
      },
      options.reducer);
  return ConvertTo(builder, {scattered, type}, MovedType(x));
}

}  // namespace

Value Gather(Builder& builder, const Value& x, const Value& indices, int64_t axis, size_t batch_axes) {
  RequireIndices(indices);
  const size_t along = ResolveAxis(axis, x.Extents());
  Require(batch_axes <= along, "axis {} is one of the {} batch axes", along, batch_axes);
  RequireSharedBatch(x, indices, batch_axes);
  const size_t rest = along + indices.Rank() - batch_axes;
  const Shape shape =
      Joined(Joined(Part(x.Extents(), 0, along), Part(indices.Extents(), batch_axes, indices.Rank())),
             Part(x.Extents(), along + 1, x.Rank()));
  return builder.Move(x, shape, [&](const Index& at) {
    const Expr index = indices.stored(Joined(Part(at, 0, batch_axes), Part(at, along, rest)));
    return Joined(Joined(Part(at, 0, along), {PositionFromData(index, x.Extents()[along])}),
                  Part(at, rest, at.size()));
  });
}

Value GatherNd(Builder& builder, const Value& x, const Value& indices, size_t batch_axes) {
  const IndexTuples tuples(x, indices, batch_axes);
  return builder.Move(x, tuples.shape, [&](const Index& at) { return tuples.Target(at, x.Extents()); });
}

Value GatherElements(Builder& builder, const Value& x, const Value& indices, int64_t axis) {
  const size_t along = ElementAxis(x, indices, axis);
  return builder.Move(x, indices.Extents(), [&](const Index& at) {
    return With(at, along, PositionFromData(indices.stored(at), x.Extents()[along]));
  });
}

Value ReverseListedAxes(Builder& builder, const Value& x, const Value& axes) {
  RequireIndices(axes);
  const int64_t rank = std::ssize(x.Extents());
  const Tensor reversed = builder.Graph().AddReduction(
      ir::Reducer::kMax, {rank}, axes.Extents(), [&](const Index& at, const Index& tap) {
        return ToInt(Equal(axes.stored(tap), at[0]) || Equal(axes.stored(tap), at[0] - rank));
      });
  return builder.Move(x, x.Extents(), [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis)
      at[axis] = Select(reversed({axis}) > 0, x.Extents()[axis] - 1 - at[axis], at[axis]);
    return at;
  });
}

Value AnyOutOfRange(Builder& builder, const Value& indices, const Shape& extents) {
  RequireIndices(indices);
  const Tensor worst = builder.Graph().AddReduction(
      ir::Reducer::kMax, {}, indices.Extents(), [&](const Index&, const Index& at) {
        Expr invalid = ir::BoolLiteral(false);
        for (size_t i = 0; i < extents.size(); ++i) {
          const Expr applies = extents.size() == 1 ? ir::BoolLiteral(true) : Equal(at.back(), i);
          invalid = invalid || (applies && !IndexIsValid(indices.stored(at), extents[i]));
        }
        return invalid;
      });
  return builder.Compute({}, Element::kBool, [&](const Index&) { return worst({}) > 0; });
}

Value ScatterNd(Builder& builder, const Value& x, const Value& indices, const Value& updates,
                const ScatterOptions& options) {
  const IndexTuples tuples(x, indices, 0);
  updates.RequireShape(tuples.shape);
  return Scatter(builder, x, updates, AxisRange(0, tuples.outer), options, [&](const Index& at) {
    Expr valid = ir::BoolLiteral(true);
    for (size_t axis = 0; axis < tuples.last; ++axis)
      valid = valid && IndexIsValid(tuples.Along(axis, at), x.Extents()[axis]);
    return Destination{tuples.Target(at, x.Extents()), valid};
  });
}

Value ScatterElements(Builder& builder, const Value& x, const Value& indices, const Value& updates,
                      int64_t axis, const ScatterOptions& options) {
  const size_t along = ElementAxis(x, indices, axis);
  updates.RequireShape(indices.Extents());
  const int64_t extent = x.Extents()[along];
  return Scatter(builder, x, updates, {along}, options, [&](const Index& at) {
    return Destination{With(at, along, PositionFromData(indices.stored(at), extent)),
                       IndexIsValid(indices.stored(at), extent)};
  });
}

Value GatherSlices(Builder& builder, const Value& x, const Value& indices, const SliceAxes& axes,
                   const Shape& sizes) {
  const IndexedSlices slices(x, indices, axes);
  x.RequireOnePerAxis(sizes.size(), "sizes");
  Shape last_starts = x.Extents();
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    Require(sizes[axis] >= 1 && sizes[axis] <= last_starts[axis], "slices of {} do not fit {}",
            Describe(sizes), Describe(x.Extents()));
    last_starts[axis] -= sizes[axis];
  }
  Shape shape = slices.batch;
  for (size_t i = 0; i < axes.window.size(); ++i)
    shape = Inserted(shape, axes.window[i], sizes[slices.spanned[i]]);
  return builder.Move(x, shape,
                      [&](const Index& at) { return slices.Position(at, Shape(x.Rank(), 0), last_starts); });
}

Value ScatterSlices(Builder& builder, const Value& x, const Value& indices, const Value& updates,
                    const SliceAxes& axes, const ScatterOptions& options) {
  const IndexedSlices slices(x, indices, axes);
  updates.RequireRank(slices.batch.size() + axes.window.size());
  updates.RequireShape(Without(updates.Extents(), axes.window) == slices.batch, "one slice for each vector");
  // Elements that differ along an axis without an index never collide.
  Axes apart;
  Shape least(x.Rank(), -1);
  for (size_t i = 0; i < axes.window.size(); ++i) {
    least[slices.spanned[i]] = -updates.Extents()[axes.window[i]];
    if (least[slices.spanned[i]] == -1 || std::ranges::count(axes.indexed, slices.spanned[i]) == 0)
      apart.push_back(axes.window[i]);
  }
  return Scatter(builder, x, updates, Without(AxisRange(0, updates.Rank()), apart), options,
                 [&](const Index& at) {
                   Index target = slices.Position(at, least, x.Extents());
                   const Expr valid = Inside(target, x.Extents());
                   for (size_t axis = 0; axis < x.Rank(); ++axis)
                     target[axis] = Clamp(target[axis], 0, x.Extents()[axis] - 1);
                   return Destination{target, valid};
                 });
}

Value ReduceSegments(Builder& builder, ir::Reducer reducer, const Value& x, const Value& ids, int64_t count) {
  RequireIndices(ids);
  RequireSharedBatch(x, ids, ids.Rank());
  x.RequireType(x.type.element == Element::kF32 || x.type.Matches(Element::kS32), "float32 or int32");
  constexpr float kLargest = std::numeric_limits<float>::max();
  const Expr identity = IdentityOf(reducer, ValueTypeOf(x.stored.type));
  const Value empty = builder.Compute(
      Joined({count}, Part(x.Extents(), ids.Rank(), x.Rank())), x.type,
      [&](const Index&) { return x.type.IsFloat() ? Clamp(identity, -kLargest, kLargest) : identity; });
  return Scatter(builder, empty, x, AxisRange(0, ids.Rank()), {.reducer = reducer}, [&](const Index& at) {
    const Expr id = ids.stored(Part(at, 0, ids.Rank()));
    return Destination{Joined({PositionFromData(id, count)}, Part(at, ids.Rank(), at.size())),
                       id >= 0 && id < count};
  });
}

}  // namespace clfuse::ops
