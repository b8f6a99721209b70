// Operators in which one tensor's data says where to read or write another.

#include "ops/indexing.hpp"

#include "hosts/litert/node.hpp"
#include "ops/conversion.hpp"
#include "ops/movement.hpp"
#include "ops/pattern.hpp"
#include "ops/slice.hpp"

namespace clfuse::litert {
namespace {

void LowerGather(Builder& b, const Node& node) {
  const auto p = node.Params<abi::GatherParams>();
  const Value indices = node.Input(1);
  const int64_t batch_axes = p.batch_dims + (p.batch_dims < 0 ? std::ssize(indices.Extents()) : 0);
  node.Give(Gather(b, node.Input(), indices, p.axis, static_cast<size_t>(batch_axes)));
}

void LowerGatherNd(Builder& b, const Node& node) { node.Give(GatherNd(b, node.Input(0), node.Input(1))); }

void LowerEmbeddingLookup(Builder& b, const Node& node) {
  if (!node.Result().IsFloat()) return node.Give(Gather(b, node.Input(1), node.Input(0), 0));
  const Value table = node.HybridWeights(1);
  table.RequireType(table.type.IsFloat() || table.type.IsQuantized(), "a float or a quantized one");
  node.Give(ConvertTo(b, Gather(b, table, node.Input(0), 0), node.Result()));
}

void LowerScatterNd(Builder& b, const Node& node) {
  const Value updates = node.Input(1).Unquantized();
  const Value zeros = Fill(b, node.Integers(2), 0, updates.type);
  node.Give(ScatterNd(b, zeros, node.Input(0), updates, {.reducer = ir::Reducer::kSum}));
}

void LowerSparseToDense(Builder& b, const Node& node) {
  Value indices = node.Input(0);
  if (indices.Rank() < 2) indices = Reshape(b, indices, {indices.Count(), 1});
  const Value background = BroadcastTo(b, Reshape(b, node.Input(3).Unquantized(), {}), node.Integers(1));
  const Value values = BroadcastTo(b, node.Input(2).Unquantized(), {indices.Extents()[0]});
  node.Give(ScatterNd(b, background, indices, values));
}

template <ir::Reducer kReducer>
void LowerUnsortedSegments(Builder& b, const Node& node) {
  node.Give(ReduceSegments(b, kReducer, node.Input(0), node.Input(1), node.Integer(2)));
}

// The ids ascend, so the last decides the shape.
void LowerSegmentSum(Builder& b, const Node& node) {
  const std::vector<int64_t> ids = node.Integers(1);
  node.Give(
      ReduceSegments(b, ir::Reducer::kSum, node.Input(0), node.Input(1), ids.empty() ? 0 : ids.back() + 1));
}

void LowerDynamicUpdateSlice(Builder& b, const Node& node) {
  node.Give(DynamicUpdateSlice(b, node.Input(0).Unquantized(), node.Input(1).Unquantized(), node.Input(2)));
}

void LowerMatrixDiag(Builder& b, const Node& node) {
  const Value diagonals = node.Input().Unquantized();
  diagonals.RequireShape(diagonals.Rank() > 0, "vectors");
  const Shape shape = ops::Joined(diagonals.Extents(), {diagonals.Extents().back()});
  node.Give(SetDiagonal(b, Fill(b, shape, 0, diagonals.type), diagonals));
}

void LowerMatrixSetDiag(Builder& b, const Node& node) {
  node.Give(SetDiagonal(b, node.Input(0).Unquantized(), node.Input(1).Unquantized()));
}

void LowerOneHot(Builder& b, const Node& node) {
  node.Give(OneHot(b, node.Input(0), node.Input(2).Unquantized(), node.Input(3).Unquantized(),
                   {.depth = node.Integer(1), .axis = node.Params<int32_t>()}, node.Result().element));
}

void LowerReverseSequence(Builder& b, const Node& node) {
  const auto p = node.Params<abi::ReverseSequenceParams>();
  node.Give(ReverseSequences(b, node.Input(0), node.Input(1), p.batch_dim, p.seq_dim));
}

}  // namespace

Rules IndexingRules() {
  return {
      {"DYNAMIC_UPDATE_SLICE", LowerDynamicUpdateSlice},
      {"EMBEDDING_LOOKUP", LowerEmbeddingLookup},
      {"GATHER", LowerGather},
      {"GATHER_ND", LowerGatherNd},
      {"MATRIX_DIAG", LowerMatrixDiag},
      {"MATRIX_SET_DIAG", LowerMatrixSetDiag},
      {"ONE_HOT", LowerOneHot},
      {"REVERSE_SEQUENCE", LowerReverseSequence},
      {"SCATTER_ND", LowerScatterNd},
      {"SEGMENT_SUM", LowerSegmentSum},
      {"SPARSE_TO_DENSE", LowerSparseToDense},
      {"UNSORTED_SEGMENT_MAX", LowerUnsortedSegments<ir::Reducer::kMax>},
      {"UNSORTED_SEGMENT_MIN", LowerUnsortedSegments<ir::Reducer::kMin>},
      {"UNSORTED_SEGMENT_PROD", LowerUnsortedSegments<ir::Reducer::kProduct>},
      {"UNSORTED_SEGMENT_SUM", LowerUnsortedSegments<ir::Reducer::kSum>},
  };
}

}  // namespace clfuse::litert
