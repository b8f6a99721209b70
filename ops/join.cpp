#include "ops/join.hpp"

#include <algorithm>

#include "ops/conversion.hpp"
#include "ops/movement.hpp"

namespace clfuse::ops {
namespace {

bool BoxesOverlap(const Shape& origin_a, const Shape& size_a, const Shape& origin_b, const Shape& size_b) {
  for (size_t axis = 0; axis < origin_a.size(); ++axis) {
    if (origin_a[axis] + size_a[axis] <= origin_b[axis] || origin_b[axis] + size_b[axis] <= origin_a[axis])
      return false;
  }
  return true;
}

Value Place(Builder& builder, const Shape& shape, const std::vector<Value>& parts,
            const std::vector<Shape>& origins, const Type& result) {
  Require(!result.QuantizedAxis(), "the result is quantized per axis");
  if (ir::ElementCount(shape) == 0) return Fill(builder, shape, 0, result);
  std::vector<ir::Concat::Part> placed;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].Count() == 0) continue;
    Tensor part = ConvertTo(builder, parts[i], result).stored;
    if (part.type != result.Storage()) part = builder.Store(part.shape, result, part).stored;
    placed.push_back({part.id, origins[i]});
  }
  return {builder.Graph().AddConcat(shape, std::move(placed)), result};
}

}  // namespace

Value Concatenate(Builder& builder, const std::vector<Value>& parts, int64_t axis, const Type& result) {
  Require(!parts.empty(), "a concatenation has no parts");
  const size_t along = ResolveAxis(axis, parts[0].Extents());
  Shape shape = With(parts[0].Extents(), along, 0);
  std::vector<Shape> origins;
  for (const Value& part : parts) {
    part.RequireRank(shape.size());
    part.RequireShape(With(shape, along, part.Extents()[along]));
    origins.push_back(With(Shape(shape.size()), along, shape[along]));
    shape[along] += part.Extents()[along];
  }
  return Place(builder, shape, parts, origins, result);
}

Value Stack(Builder& builder, const std::vector<Value>& parts, int64_t axis, const Type& result) {
  std::vector<Value> slabs;
  for (const Value& part : parts) {
    part.RequireShape(parts[0].Extents());
    slabs.push_back(Unsqueeze(builder, part, {axis}));
  }
  return Concatenate(builder, slabs, axis, result);
}

Value Assemble(Builder& builder, const std::vector<Value>& parts, const std::vector<Shape>& origins,
               const Type& result) {
  Require(origins.size() == parts.size() && !parts.empty(), "there are {} views for {} inputs",
          origins.size(), parts.size());
  Shape shape(origins[0].size());
  int64_t covered = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i].RequireRank(shape.size());
    parts[i].RequireOnePerAxis(origins[i].size(), "coordinates");
    for (size_t other = 0; other < i; ++other) {
      if (BoxesOverlap(origins[i], parts[i].Extents(), origins[other], parts[other].Extents()))
        Fail<Unsupported>("{} at {} overlaps {}", parts[i].name, Describe(origins[i]), parts[other].name);
    }
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = std::max(shape[axis], origins[i][axis] + parts[i].Extents()[axis]);
    covered += parts[i].Count();
  }
  Require(covered == ir::ElementCount(shape), "the inputs cover only {} elements of {}", covered,
          Describe(shape));
  return Place(builder, shape, parts, origins, result);
}

}  // namespace clfuse::ops
