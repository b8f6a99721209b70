#include "ops/slice.hpp"

#include <algorithm>
#include <bit>

#include "ops/movement.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ops {
namespace {

// The elements of one axis that a slice takes.
struct Progression {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 1;
};

Progression Resolve(const SliceRange& range, int64_t extent, SliceClamping clamping) {
  if (extent == 0) return {.count = 0};
  const bool forward = range.step > 0;
  const auto from_front = [&](int64_t position) { return position < 0 ? position + extent : position; };
  const int64_t least = forward || clamping != SliceClamping::kPython ? 0 : -1;
  const int64_t most = forward && clamping != SliceClamping::kInside ? extent : extent - 1;
  const int64_t start = std::clamp(from_front(range.begin.value_or(forward ? 0 : -1)), least, most);
  const int64_t open_end = forward ? extent : -1;
  const int64_t end = range.end ? std::clamp<int64_t>(from_front(*range.end), -1, extent) : open_end;
  const int64_t step = std::clamp(range.step, -extent, extent);
  return {start, step, CeilDiv(std::max<int64_t>(forward ? end - start : start - end, 0), std::abs(step))};
}

Value Take(Builder& builder, const Value& x, const std::vector<Progression>& taken) {
  Shape shape;
  for (const Progression& axis : taken) shape.push_back(axis.count);
  return builder.Move(x, shape, [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis)
      at[axis] = at[axis] * taken[axis].step + taken[axis].start;
    return at;
  });
}

bool MaskHas(uint32_t mask, size_t entry) { return entry < 32 && ((mask >> entry) & 1U) != 0; }

// The one element that a shrunk axis keeps.
SliceRange SingleElement(int64_t position, int64_t extent, SliceClamping clamping) {
  Require(clamping == SliceClamping::kInside || (position >= -extent && position < extent),
          "the index {} is outside an axis of {} elements", position, extent);
  const int64_t inside =
      std::max<int64_t>(std::min(position < 0 ? position + extent : position, extent - 1), 0);
  return {inside, inside + 1};
}

Index ClampedOrigin(const Value& x, const Value& origin, const Shape& size) {
  origin.RequireType(origin.type.IsPlainInteger(), "an integer");
  origin.RequireShape({std::ssize(x.Extents())});
  x.RequireOnePerAxis(size.size(), "sizes");
  Index first;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    const int64_t room = x.Extents()[axis] - size[axis];
    x.RequireShape(size[axis] >= 0 && room >= 0, "one that holds " + Describe(size));
    first.push_back(room == 0 ? Expr(0) : ToInt(Clamp(origin.stored({axis}), 0, room)));
  }
  return first;
}

}  // namespace

Value Crop(Builder& builder, const Value& x, const Shape& origin, const Shape& size) {
  x.RequireOnePerAxis(origin.size(), "starts");
  x.RequireOnePerAxis(size.size(), "sizes");
  std::vector<Progression> taken;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    x.RequireShape(origin[axis] >= 0 && size[axis] >= 0 && size[axis] <= x.Extents()[axis] - origin[axis],
                   fmt::format("one that holds {} from {} on", Describe(size), Describe(origin)));
    taken.push_back({origin[axis], 1, size[axis]});
  }
  return Take(builder, x, taken);
}

std::vector<Value> Split(Builder& builder, const Value& x, int64_t axis, const std::vector<int64_t>& sizes) {
  const size_t along = ResolveAxis(axis, x.Extents());
  std::vector<Value> parts;
  Shape origin(x.Rank());
  for (const int64_t size : sizes) {
    parts.push_back(Crop(builder, x, origin, With(x.Extents(), along, size)));
    origin[along] += size;
  }
  x.RequireShape(With(x.Extents(), along, origin[along]));
  return parts;
}

Value Slice(Builder& builder, const Value& x, const std::vector<SliceRange>& ranges, SliceClamping clamping) {
  x.RequireOnePerAxis(ranges.size(), "ranges");
  std::vector<Progression> taken;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    Require(ranges[axis].step != 0, "stride {} is 0", axis);
    taken.push_back(Resolve(ranges[axis], x.Extents()[axis], clamping));
  }
  return Take(builder, x, taken);
}

Value StridedSlice(Builder& builder, const Value& x, const Subscript& subscript, SliceClamping clamping) {
  const Subscript& s = subscript;
  const size_t entries = s.begins.size();
  Require(s.ends.size() == entries && s.steps.size() == entries,
          "there are {} starts, {} ends and {} strides", entries, s.ends.size(), s.steps.size());
  Require(std::popcount(s.ellipsis) <= 1, "the ellipsis mask {} has several bits", s.ellipsis);
  size_t named = 0;
  for (size_t entry = 0; entry < entries; ++entry) named += MaskHas(s.ellipsis | s.new_axes, entry) ? 0 : 1;
  x.RequireOnePerAxis(std::max(named, x.Rank()), "ranges");

  std::vector<SliceRange> ranges;
  Axes shrunk;
  std::vector<int64_t> added;
  for (size_t entry = 0; entry < entries; ++entry) {
    const size_t axis = ranges.size();
    if (MaskHas(s.ellipsis, entry)) {
      ranges.resize(axis + x.Rank() - named);
    } else if (MaskHas(s.new_axes, entry)) {
      added.push_back(static_cast<int64_t>(axis - shrunk.size() + added.size()));
    } else if (MaskHas(s.shrunk_axes, entry)) {
      const int64_t open_begin = s.steps[entry] > 0 ? 0 : -1;
      const int64_t position = MaskHas(s.open_begins, entry) ? open_begin : s.begins[entry];
      ranges.push_back(SingleElement(position, x.Extents()[axis], clamping));
      shrunk.push_back(axis);
    } else {
      ranges.push_back({s.begins[entry], s.ends[entry], s.steps[entry]});
      if (MaskHas(s.open_begins, entry)) ranges.back().begin.reset();
      if (MaskHas(s.open_ends, entry)) ranges.back().end.reset();
    }
  }
  ranges.resize(x.Rank());
  return Unsqueeze(builder, Squeeze(builder, Slice(builder, x, ranges, clamping), shrunk), added);
}

Value DynamicSlice(Builder& builder, const Value& x, const Value& origin, const Shape& size) {
  const Index first = ClampedOrigin(x, origin, size);
  return builder.Move(x, size, [&](Index at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] + first[axis];
    return at;
  });
}

Value DynamicUpdateSlice(Builder& builder, const Value& x, const Value& part, const Value& origin) {
  const Index first = ClampedOrigin(x, origin, part.Extents());
  const Type type = MovedType(x);
  return builder.Store(x.Extents(), type, [&](const Index& at) {
    Index in_part = at;
    for (size_t axis = 0; axis < at.size(); ++axis) in_part[axis] = at[axis] - first[axis];
    return Select(Inside(in_part, part.Extents()), part.Transcode(in_part, type, at),
                  x.Transcode(at, type, at));
  });
}

}  // namespace clfuse::ops
