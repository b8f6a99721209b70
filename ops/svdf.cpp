#include "ops/svdf.hpp"

#include "ops/matrix.hpp"
#include "ops/product.hpp"

namespace clfuse::ops {

SvdfStep Svdf(Builder& builder, const SvdfLayer& layer, const Value& x, const Value& memory,
              const Type& result) {
  const Value responses = FullyConnected(builder, x, layer.feature_weights, 0, {}, memory.type);
  layer.time_weights.RequireRank(2);
  const int64_t batch = responses.Extents()[0];
  const int64_t filters = responses.Extents()[1];
  const int64_t steps = layer.time_weights.Extents()[1];
  layer.time_weights.RequireShape({filters, steps});
  memory.RequireShape({batch, filters, steps});
  Require(layer.rank > 0 && filters % layer.rank == 0, "the rank {} does not divide {} filters", layer.rank,
          filters);

  const Value next = builder.Store(memory.Extents(), memory.type, [&](const Index& at) {
    return Select(at[2] < steps - 1, memory.stored(With(at, 2, at[2] + 1)), responses.stored({at[0], at[1]}));
  });
  const Shape shape = {batch, filters / layer.rank};
  const Tensor sums = builder.Graph().AddReduction(
      ir::Reducer::kSum, shape, {layer.rank, steps}, [&](const Index& at, const Index& tap) {
        const Expr filter = at[1] * layer.rank + tap[0];
        return next({at[0], filter, tap[1]}) * layer.time_weights({filter, tap[1]});
      });
  const ChannelBias bias(builder, layer.bias, shape[1]);
  const auto unit = [&](const Index& at) { return layer.activation(bias.AddTo(sums(at), at[1])); };
  return {builder.Compute(shape, result, unit), next};
}

}  // namespace clfuse::ops
