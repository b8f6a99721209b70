#include "compiler/ir/algorithms.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace clfuse::ir {
namespace {

template <typename Vector>
Vector WithLast(Vector vector, const typename Vector::value_type& last) {
  vector.back() = last;
  return vector;
}

// An integer that orders as `key` does, with both zeros equal and NaN above all.
Expr Ordered(const Expr& key) {
  if (key->type != ValueType::kFloat) return key;
  const Expr magnitude = FloatBits(Abs(key));
  return Select(Equal(key, key), Select(key < 0.0F, -magnitude, magnitude), INT32_MAX);
}

// A merge sort that keeps only the best `k` of each run. A run lists positions, and is filled up with the
// position just past the row.
class RunMerger {
 public:
  // `keys` is [rows, length].
  RunMerger(Graph& graph, Tensor keys, int64_t k) : graph_(graph), keys_(std::move(keys)), k_(k) {}

  // Makes one run of every `fan` of `runs`, which is [rows, runs, length]. Each entry finds its own place, by
  // counting the entries that come before it.
  Tensor Merge(const Tensor& runs, int64_t fan) const {
    const Tensor places =
        graph_.AddReduction(Reducer::kSum, runs.shape, {fan}, [&](const Index& at, const Index& tap) {
          const Expr other = FloorDiv(at[1], fan) * fan + tap[0];
          return Select(other < runs.shape[1], CountBefore(runs, at[0], other, runs(at)), 0);
        });
    const Shape shape{runs.shape[0], CeilDiv(runs.shape[1], fan), std::min(k_, runs.shape[2] * fan)};
    const Tensor blank = graph_.AddMap(shape, DataType::kS32, [&](const Index& /*at*/) { return End(); });
    return graph_.AddScatter(blank, runs.shape, {}, [&](const Index& at) {
      return Update{{at[0], FloorDiv(at[1], fan), places(at)}, runs(at), runs(at) < End()};
    });
  }

 private:
  Expr End() const { return keys_.shape[1]; }

  // A binary search for `position` in one run.
  Expr CountBefore(const Tensor& runs, const Expr& row, const Expr& run, const Expr& position) const {
    const int64_t length = runs.shape[2];
    const Expr key = keys_({row, position});
    Expr count = 0;
    for (auto step = std::bit_floor(static_cast<uint64_t>(length)); step > 0; step /= 2) {
      const Expr rival = runs({row, run, count + step - 1});
      const Expr rival_key = keys_({row, rival});
      const Expr before = rival_key > key || (Equal(rival_key, key) && rival < position);
      count = Select(count + step <= length && rival < End() && before, count + step, count);
    }
    return count;
  }

  Graph& graph_;
  Tensor keys_;
  int64_t k_;
};

}  // namespace

Tensor PrefixSum(Graph& graph, const Tensor& values) {
  constexpr int64_t kBlock = 32;
  Require(!values.shape.empty(), "a prefix sum needs an axis");
  const int64_t length = values.shape.back();
  // One term of a block, if it is not past `last`.
  const auto term = [&](const Index& at, const Expr& position, const Expr& last) {
    return Select(position <= last, values(WithLast(at, position)), 0);
  };
  Tensor within = graph.AddReduction(
      Reducer::kSum, values.shape, {std::min(length, kBlock)}, [&](const Index& at, const Index& tap) {
        return term(at, FloorDiv(at.back(), kBlock) * kBlock + tap[0], at.back());
      });
  if (length <= kBlock) return within;

  const Shape blocks = WithLast(values.shape, (length - 1) / kBlock);
  const Tensor totals = PrefixSum(
      graph, graph.AddReduction(Reducer::kSum, blocks, {kBlock}, [&](const Index& at, const Index& tap) {
        return values(WithLast(at, at.back() * kBlock + tap[0]));
      }));
  return graph.AddMap(values.shape, within.type, [&](const Index& at) {
    const Expr block = FloorDiv(at.back(), kBlock);
    return Select(block > 0, totals(WithLast(at, block - 1)), 0) + within(at);
  });
}

Tensor TopPositions(Graph& graph, const Tensor& keys, int64_t k) {
  // Runs of one need no search, so many more of them are merged at once.
  constexpr int64_t kFirstFan = 256;
  constexpr int64_t kFan = 16;
  Require(!keys.shape.empty() && k >= 0 && k <= keys.shape.back(), "there are no {} largest keys", k);
  const Shape shape = WithLast(keys.shape, k);
  if (ElementCount(shape) == 0) return graph.AddMap(shape, DataType::kS32, keys);

  const Shape rows{ElementCount(shape) / k, keys.shape.back()};
  const DataType type = ValueTypeOf(keys.type) == ValueType::kLong ? DataType::kS64 : DataType::kS32;
  const RunMerger merger(
      graph,
      graph.AddMap(rows, type,
                   [&](const Index& at) { return Ordered(keys(Unflatten(Flatten(at, rows), keys.shape))); }),
      k);
  Tensor runs = graph.AddMap({rows[0], rows[1], 1}, DataType::kS32, [](const Index& at) { return at[1]; });
  for (int64_t fan = kFirstFan; runs.shape[1] > 1; fan = kFan)
    runs = merger.Merge(runs, std::min(fan, runs.shape[1]));
  return graph.AddMap(shape, DataType::kS32,
                      [&](const Index& at) { return runs(Unflatten(Flatten(at, shape), runs.shape)); });
}

}  // namespace clfuse::ir
