#include "ops/matrix.hpp"

#include "ops/conversion.hpp"
#include "ops/movement.hpp"
#include "ops/product.hpp"

namespace clfuse::ops {
namespace {

// An operand of a matrix product. It has K along `summed`, and M or N along `free` unless it is a vector.
struct MatrixAxes {
  MatrixAxes(const Value& x, bool summed_last) {
    x.RequireShape(x.Rank() > 0, "a vector or a matrix");
    if (x.Rank() == 1) return;
    summed = x.Rank() - (summed_last ? 1 : 2);
    free = x.Rank() - (summed_last ? 2 : 1);
    batch = Part(x.Extents(), 0, x.Rank() - 2);
  }

  Index Source(const Index& batch_at, const Expr& position, const Expr& k) const {
    if (!free) return {k};
    return With(Joined(BroadcastIndex(batch_at, batch), {k, k}), *free, position);
  }

  size_t summed = 0;
  std::optional<size_t> free;
  Shape batch;
};

// The determinant of each matrix of [count, n, n], by elimination with partial pivoting, one column a step.
Tensor Determinants(ir::Graph& graph, const Tensor& matrices) {
  constexpr auto kFloat = ir::DataType::kF32;
  const int64_t count = matrices.shape[0];
  const int64_t n = matrices.shape[1];
  if (n <= 2 || count == 0) {
    return graph.AddMap({count}, kFloat, [&](const Index& at) {
      const auto m = [&](int row, int column) { return matrices({at[0], row, column}); };
      if (n == 0) return Expr(1.0F);
      return n == 1 ? m(0, 0) : m(0, 0) * m(1, 1) - m(0, 1) * m(1, 0);
    });
  }
  const Tensor ones = graph.AddMap({count}, kFloat, [](const Index&) { return 1.0F; });
  const Tensor products = graph.AddScan({matrices, ones}, n, [&](const std::vector<Tensor>& previous) {
    const auto m = [&](const Index& at, const Expr& row, const Expr& column) {
      return previous[0]({at[0], at[1], row, column});
    };
    const auto magnitude = [&](const Index& at) {
      return Select(at[2] >= at[1], Abs(m(at, at[2], at[1])), -1.0F);
    };
    const Tensor largest = ReduceOver(graph, ir::Reducer::kMax, {count, n, n}, {2}, magnitude);
    const Tensor pivots = FirstPosition(graph, largest, {count, n, n}, 2, magnitude);
    const auto pivot_row = [&](const Index& at) { return pivots({at[0], at[1], 0}); };
    const auto pivot = [&](const Index& at) { return m(at, pivot_row(at), at[1]); };
    const Tensor eliminated = graph.AddMap({count, n, n, n}, kFloat, [&](const Index& at) {
      const Expr row = Select(Equal(at[2], pivot_row(at)), at[1], at[2]);
      const Expr ratio = Select(Equal(pivot(at), 0.0F), 0.0F, m(at, row, at[1]) / pivot(at));
      return m(at, row, at[3]) - ratio * m(at, pivot_row(at), at[3]);
    });
    const Tensor product = graph.AddMap({count, n}, kFloat, [&](const Index& at) {
      return previous[1](at) * Select(Equal(pivot_row(at), at[1]), pivot(at), -pivot(at));
    });
    return std::vector{eliminated, product};
  })[1];
  return graph.AddMap({count}, kFloat, [&](const Index& at) { return products({at[0], n - 1}); });
}

int64_t SquareSize(const Value& x) {
  x.RequireShape(x.Rank() >= 2 && x.Extents()[x.Rank() - 2] == x.Extents().back(), "square matrices");
  return x.Extents().back();
}

}  // namespace

Value MatMul(Builder& builder, const Value& a, const Value& b, const MatMulOptions& options,
             const Type& result) {
  const MatrixAxes left(a, !options.transpose_a);
  const MatrixAxes right(b, options.transpose_b);
  const int64_t depth = a.Extents()[left.summed];
  Require(depth == b.Extents()[right.summed], "{} has {} columns but {} has {} rows", a.name, depth, b.name,
          b.Extents()[right.summed]);
  Shape shape = BroadcastShape(left.batch, right.batch);
  const size_t batch_rank = shape.size();
  if (left.free) shape.push_back(a.Extents()[*left.free]);
  if (right.free) shape.push_back(b.Extents()[*right.free]);
  const auto row = [&](const Index& at) { return left.free ? at[batch_rank] : 0; };
  const auto column = [&](const Index& at) { return right.free ? at.back() : 0; };

  const Product product(builder, {a, left.free}, {b, right.free}, depth);
  const Tensor sums = builder.Graph().AddContraction(
      shape, {depth},
      [&](const Index& at, const Index& tap) {
        return product.DataFactor(left.Source(Part(at, 0, batch_rank), row(at), tap[0]));
      },
      [&](const Index& at, const Index& tap) {
        return product.WeightFactor(right.Source(Part(at, 0, batch_rank), column(at), tap[0]));
      },
      product.OperandType());
  std::optional<Value> bias = options.bias;
  if (bias) bias->RequireBroadcastTo(shape);
  if (bias && !bias->type.IsPlainInteger()) bias = Dequantized(builder, *bias);
  return builder.Compute(shape, result, [&](const Index& at) {
    const auto times = [](float factor, const Expr& value) { return factor == 1 ? value : factor * value; };
    const Expr number = times(options.alpha, product.Decode(sums(at), row(at), column(at), result));
    return bias ? number + times(options.beta, LoadBroadcast(bias->stored, at)) : number;
  });
}

Value FullyConnected(Builder& builder, const Value& x, const Value& weights, size_t channel_axis,
                     const std::optional<Value>& bias, const Type& result) {
  weights.RequireRank(2);
  const int64_t channels = weights.Extents().at(channel_axis);
  const int64_t depth = weights.Extents()[1 - channel_axis];
  x.RequireShape(depth > 0 && x.Count() % depth == 0, fmt::format("rows of {} elements", depth));
  MatMulOptions options = {.transpose_b = channel_axis == 0};
  if (bias) {
    bias->RequireCount(channels);
    options.bias = Reshape(builder, *bias, {channels});
  }
  return MatMul(builder, Reshape(builder, x, {x.Count() / depth, depth}), weights, options, result);
}

Value Determinant(Builder& builder, const Value& x, const Type& result) {
  const int64_t n = SquareSize(x);
  const Shape batch = Part(x.Extents(), 0, x.Rank() - 2);
  const Value matrices =
      Reshape(builder, ConvertTo(builder, x, Element::kF32), {ir::ElementCount(batch), n, n});
  const Tensor determinants = Determinants(builder.Graph(), matrices.stored);
  return builder.Compute(batch, result, [&](const Index& at) { return determinants({Flatten(at, batch)}); });
}

Value Adjugate(Builder& builder, const Value& x) {
  const int64_t minor_size = std::max<int64_t>(SquareSize(x) - 1, 0);
  const Shape& shape = x.Extents();
  const size_t row = shape.size() - 2;
  const size_t column = row + 1;
  const Value minors =
      builder.Compute({x.Count(), minor_size, minor_size}, Element::kF32, [&](const Index& at) {
        const auto skipping = [](const Expr& i, const Expr& gap) { return Select(i < gap, i, i + 1); };
        const Index entry = Unflatten(at[0], shape);
        return x(With(With(entry, row, skipping(at[1], entry[column])), column, skipping(at[2], entry[row])));
      });
  const Tensor determinants = Determinants(builder.Graph(), minors.stored);
  return builder.Compute(shape, Element::kF32, [&](const Index& at) {
    const Expr minor = determinants({Flatten(at, shape)});
    return Select(Equal(FloorMod(at[row] + at[column], 2), 0), minor, -minor);
  });
}

}  // namespace clfuse::ops
