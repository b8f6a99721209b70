// Matrix products: FullyConnected and BatchMatMul.

#include <numeric>

#include "layer_support/product.hpp"

namespace clfuse::lowering {
namespace {

void LowerFullyConnected(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::FullyConnectedDescriptor>();
  const Operand x = layer.Input();
  const Operand weights = layer.Input(1, "the weight tensor");
  weights.RequireRank(2);
  const size_t channel_axis = descriptor.m_TransposeWeightMatrix ? 0 : 1;
  const int64_t channels = weights.Extents()[channel_axis];
  const int64_t depth = weights.Extents()[1 - channel_axis];
  const int64_t count = ir::ElementCount(x.Extents());
  x.RequireShape(count % depth == 0, fmt::format("rows of {} elements", depth));

  const Product product(layer.Graph(), x, weights, channel_axis, depth);
  const Tensor rows = Reshaped(layer.Graph(), product.Data().stored, {count / depth, depth});
  const Tensor sums = layer.Graph().AddContraction(
      {count / depth, channels}, {depth},
      [&](const Index& at, const Index& tap) {
        return product.DataFactor(rows({at[0], tap[0]}));
      },
      [&](const Index& at, const Index& tap) {
        return product.WeightFactor(product.Weights().stored(With(Index(2, tap[0]), channel_axis, at[1])));
      });
  const Bias bias(layer, descriptor.m_BiasEnabled, channels);
  layer.Compute(sums.shape,
                [&](const Index& at) { return bias.AddTo(product.Decode(sums(at), at[1]), at[1]); });
}

// The determinant of each matrix of [count, n, n], by elimination with partial pivoting, one column a step.
Tensor Determinants(ir::Graph& graph, const Tensor& matrices) {
  constexpr auto kFloat = ir::DataType::kF32;
  const int64_t count = matrices.shape[0];
  const int64_t n = matrices.shape[1];
  if (n <= 2) {
    return graph.AddMap({count}, kFloat, [&](const Index& at) {
      const auto m = [&](int row, int column) { return matrices({at[0], row, column}); };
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

// What Arm NN calls the adjoint: the transposed matrix of cofactors. CpuRef leaves a 1 x 1 matrix as it is.
Operand Adjugate(ir::Graph& graph, const Operand& x) {
  const Shape& shape = x.Extents();
  const size_t row = shape.size() - 2;
  const size_t column = row + 1;
  x.RequireShape(shape[row] == shape[column], "square matrices, which an adjoint needs");
  if (shape[row] == 1) return x;
  const Tensor minors = graph.AddMap(
      {ir::ElementCount(shape), shape[row] - 1, shape[row] - 1}, ir::DataType::kF32, [&](const Index& at) {
        const auto skipping = [](const Expr& i, const Expr& gap) { return Select(i < gap, i, i + 1); };
        const Index entry = Unflatten(at[0], shape);
        return x(With(With(entry, row, skipping(at[1], entry[column])), column, skipping(at[2], entry[row])));
      });
  const Tensor determinants = Determinants(graph, minors);
  return {graph.AddMap(shape, ir::DataType::kF32,
                       [&](const Index& at) {
                         const Expr minor = determinants({Flatten(at, shape)});
                         return Select(Equal(FloorMod(at[row] + at[column], 2), 0), minor, -minor);
                       }),
          Encoding()};
}

bool HasTrailingChannels(armnn::DataLayout layout) {
  return layout == armnn::DataLayout::NHWC || layout == armnn::DataLayout::NDHWC;
}

// The order of axes that puts the matrices last. With trailing channels they are the two axes before those.
Axes MatricesLast(size_t rank, bool trailing_channels) {
  Axes order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (trailing_channels) std::rotate(order.end() - 3, order.end() - 1, order.end());
  return order;
}

Operand MatrixInput(const Layer& layer, size_t index, bool trailing_channels, bool transpose, bool adjoint) {
  const Operand x = layer.Input(index);
  x.RequireShape(x.Rank() >= (trailing_channels ? 3U : 2U), "one with matrices in this data layout");
  Require(!transpose || !adjoint, "{} is to be both transposed and adjoint", x.encoding.Name());
  Axes order = MatricesLast(x.Rank(), trailing_channels);
  if (transpose) std::swap(order[x.Rank() - 2], order[x.Rank() - 1]);
  const Operand matrices = Transposed(layer.Graph(), x, order);
  return adjoint ? Adjugate(layer.Graph(), matrices) : matrices;
}

void LowerBatchMatMul(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::BatchMatMulDescriptor>();
  const bool trailing_channels = HasTrailingChannels(d.m_DataLayoutX);
  Require(trailing_channels == HasTrailingChannels(d.m_DataLayoutY),
          "one input has its channels first and the other last");
  const Operand x = MatrixInput(layer, 0, trailing_channels, d.m_TransposeX, d.m_AdjointX);
  const Operand y = MatrixInput(layer, 1, trailing_channels, d.m_TransposeY, d.m_AdjointY);
  const int64_t depth = x.Extents().back();
  Require(depth == y.Extents()[y.Rank() - 2], "input 0 has {} columns but input 1 has {} rows", depth,
          y.Extents()[y.Rank() - 2]);
  const Shape shape =
      Joined(BroadcastShape(Part(x.Extents(), 0, x.Rank() - 2), Part(y.Extents(), 0, y.Rank() - 2)),
             {x.Extents()[x.Rank() - 2], y.Extents().back()});

  const Product product(layer.Graph(), x, y, y.Rank() - 1, depth);
  const Tensor sums = layer.Graph().AddContraction(
      shape, {depth},
      [&](const Index& at, const Index& tap) {
        return product.DataFactor(LoadBroadcast(product.Data().stored, With(at, shape.size() - 1, tap[0])));
      },
      [&](const Index& at, const Index& tap) {
        return product.WeightFactor(
            LoadBroadcast(product.Weights().stored, With(at, shape.size() - 2, tap[0])));
      });
  const Axes order = MatricesLast(shape.size(), trailing_channels);
  layer.Compute(Reordered(shape, InverseOrder(order)), [&](const Index& at) {
    const Index source = Reordered(at, order);
    return product.Decode(sums(source), source.back());
  });
}

}  // namespace

Rules MatrixRules() {
  return {
      {armnn::LayerType::BatchMatMul, LowerBatchMatMul},
      {armnn::LayerType::FullyConnected, LowerFullyConnected},
  };
}

}  // namespace clfuse::lowering
