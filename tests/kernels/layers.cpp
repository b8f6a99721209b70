#include "tests/kernels/layers.hpp"

namespace clfuse::test {

using ir::Index;
using ir::Tensor;

Tensor Normalized(Trial& trial, const Tensor& x) {
  const auto mean = [&](const std::function<ir::Expr(const Index&)>& term) {
    return trial.graph.AddReduction(ir::Reducer::kSum, {x.shape[0]}, {x.shape[1]},
                                    [&](const Index& at, const Index& tap) {
                                      return term({at[0], tap[0]}) * (1.0F / static_cast<float>(x.shape[1]));
                                    });
  };
  const Tensor centre = mean([&](const Index& at) { return x(at); });
  const auto centred = [&](const Index& at) { return x(at) - centre({at[0]}); };
  const Tensor variance = mean([&](const Index& at) { return centred(at) * centred(at); });
  const Tensor gains = trial.Constant({x.shape[1]});
  return trial.graph.AddMap(x.shape, x.type, [&](const Index& at) {
    return centred(at) / Sqrt(variance({at[0]})) * gains({at[1]});
  });
}

Tensor Dense(Trial& trial, const Tensor& x, int64_t columns) {
  const Tensor weights = trial.Constant({columns, x.shape[1]}, x.type);
  return trial.graph.AddContraction(
      {x.shape[0], columns}, {x.shape[1]},
      [&](const Index& at, const Index& tap) {
        return x({at[0], tap[0]});
      },
      [&](const Index& at, const Index& tap) {
        return weights({at[1], tap[0]});
      },
      x.type);
}

}  // namespace clfuse::test
