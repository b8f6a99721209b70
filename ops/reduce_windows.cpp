#include "ops/reduce_windows.hpp"

namespace clfuse::ops {

Value ReduceWindows(Builder& builder, ir::Reducer reducer, const Value& x, const Value& initial,
                    const Window& window) {
  x.RequireType(!x.type.IsQuantized(), "a plain one");
  x.RequireOnePerAxis(window.size(), "sizes of the window");
  initial.RequireType(initial.type.Matches(x.type), "that of the data");
  initial.RequireCount(1);
  Shape shape;
  Shape taps;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    const int64_t travel = window[axis].Travel(x.Extents()[axis]);
    shape.push_back(travel / window[axis].stride + 1);
    taps.push_back(window[axis].size);
  }
  const Tensor combined = builder.Graph().AddReduction(reducer, shape, taps, [&](Index at, const Index& tap) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = window[axis].Source(at[axis], tap[axis]);
    return x.stored(at);
  });
  return builder.Compute(shape, x.type, [&](const Index& at) {
    const Expr result = Accumulate(reducer, initial.stored(Index(initial.Rank())), combined(at));
    return x.type.IsBool() ? Convert(result, ir::ValueType::kBool) : result;
  });
}

}  // namespace clfuse::ops
