// com.microsoft's operators for language models.

#include "hosts/onnxruntime/rules.hpp"
#include "ops/attention.hpp"
#include "ops/indexing.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"
#include "ops/packed.hpp"
#include "ops/slice.hpp"
#include "support/arithmetic.hpp"

namespace clfuse::ort {
namespace {

int64_t PositiveSize(const Node& n, std::string_view attribute) {
  const auto size = n.Required<int64_t>(attribute);
  if (size <= 0 || size > ir::kMaxElements) Fail<Refusal>("its {} is {}", attribute, size);
  return size;
}

// Bytes that hold numbers of `bits` bits, with scales at input 2 and any zero points at input 3.
Value PackedWeights(const Node& n, const Value& bytes, int64_t bits, const Shape& shape, int64_t block) {
  const Value stored = UnpackBits(n.b, bytes, bits, shape);
  const Shape blocks = ops::With(shape, shape.size() - 1, CeilDiv(shape.back(), block));
  std::optional<Value> zero_points = n.Optional(3);
  if (zero_points) {
    zero_points = zero_points->type.IsFloat() ? Reshape(n.b, *zero_points, blocks)
                                              : UnpackBits(n.b, *zero_points, bits, blocks);
  }
  return QuantizedByBlock(stored,
                          {Reshape(n.b, n.Input(2), blocks), zero_points, 1 << (bits - 1), -1, block});
}

Value MatMulNBits(const Node& n) {
  if (n.Has(4)) Fail<Refusal>("its rows are reordered by g_idx");
  if (n.Flag("weight_prepacked")) Fail<Refusal>("its weights are packed for another provider");
  const Value weights =
      PackedWeights(n, n.Input(1), n.Int("bits", 4), {PositiveSize(n, "N"), PositiveSize(n, "K")},
                    PositiveSize(n, "block_size"));
  return MatMul(n.b, n.Input(0), weights, {.transpose_b = true, .bias = n.Optional(5)}, n.Result());
}

Value BlockQuantizedTable(const Node& n) {
  const Value data = n.Input(0);
  const int64_t axis = n.Int("quantize_axis", 1);
  const int64_t block = PositiveSize(n, "block_size");
  if (data.type.element != Element::kU8)
    return QuantizedByBlock(data, {n.Input(2), n.Optional(3), 0, axis, block});
  const size_t packed = ops::ResolveAxis(axis, data.Extents());
  if (packed + 1 != data.Rank()) Fail<Refusal>("its bytes are not quantized along their last axis");
  const int64_t bits = n.Int("bits", 4);
  const Shape shape =
      ops::With(data.Extents(), packed, data.Extents().back() * 8 / std::max<int64_t>(bits, 1));
  return PackedWeights(n, data, bits, shape, block);
}

Value GatherBlockQuantized(const Node& n) {
  const Value table = BlockQuantizedTable(n);
  const int64_t axis = n.Int("gather_axis", 0);
  Value rows = Gather(n.b, table, n.Input(1), axis);
  n.CheckIndices(n.Input(1), {table.Extents()[ops::ResolveAxis(axis, table.Extents())]});
  return rows;
}

enum GroupQueryInput : uint8_t {
  kNewKeys = 1,
  kNewValues,
  kPastKeys,
  kPastValues,
  kLastPositions,
  kTotalLength,
  kCosines,
  kSines,
  kPositions,
  kScoreBias,
  kFirstUnsupported,
};

void RefuseVariants(const Node& n) {
  for (size_t input = kFirstUnsupported; input < n.InputCount(); ++input) {
    if (n.Has(input)) Fail<Refusal>("it has attention sinks, a quantized cache or norms of its own");
  }
  if (n.Int("smooth_softmax", 0) == 1 || n.Flag("sliding_window_cache") || n.Flag("qk_output") ||
      !n.Flag("causal", true))
    Fail<Refusal>("it has smooth_softmax, sliding_window_cache or qk_output, or is not causal");
}

// Queries, keys and values. The first input may hold all three.
std::vector<Value> NewTokensByHead(const Node& n) {
  const int64_t heads = PositiveSize(n, "num_heads");
  const int64_t key_heads = PositiveSize(n, "kv_num_heads");
  if (!n.Has(kNewKeys))
    return Split(n.b, SplitHeads(n.b, n.Input(0), heads + 2 * key_heads), 1, {heads, key_heads, key_heads});
  return {SplitHeads(n.b, n.Input(0), heads), SplitHeads(n.b, n.Input(kNewKeys), key_heads),
          SplitHeads(n.b, n.Input(kNewValues), key_heads)};
}

// The cache is as long as all tokens, or as the buffer that was given, whichever is more.
Results GroupQueryAttention(const Node& n) {
  RefuseVariants(n);
  std::vector<Value> parts = NewTokensByHead(n);
  const Shape shape = parts[0].Extents();
  const Value last = Reshape(n.b, n.Input(kLastPositions), {shape[0]});
  const Value positions = PositionsUpTo(n.b, last, shape[2]);
  if (n.Flag("do_rotary")) {
    n.Narrow(kCosines).RequireRank(2);
    const Shape table = n.Narrow(kCosines).Extents();
    const Value angles = n.Has(kPositions) ? n.Input(kPositions) : positions;
    n.CheckIndices(n.Input(n.Has(kPositions) ? kPositions : kLastPositions), {table[0]});
    const Value cosines = Gather(n.b, n.Input(kCosines), angles, 0);
    const Value sines = Gather(n.b, n.Input(kSines), angles, 0);
    for (const size_t part : {0, 1})
      parts[part] =
          Rotate(n.b, parts[part], cosines, sines, table[1], n.Flag("rotary_interleaved"), n.Result());
  }

  const int64_t total = n.KnownInt(kTotalLength);
  const Value keys = AppendToCache(n.b, n.Optional(kPastKeys), parts[1], positions, total);
  const Value values = AppendToCache(n.b, n.Optional(kPastValues), parts[2], positions, total);
  n.CheckIndices(n.Input(kLastPositions), {keys.Extents()[2]});
  ops::AttentionOptions options = {
      .softcap = n.Float("softcap", 0), .bias = n.Optional(kScoreBias), .query_positions = positions};
  if (n.Float("scale", 0) != 0) options.scale = n.Float("scale", 0);
  if (n.Int("local_window_size", -1) > 0) options.window = PositiveSize(n, "local_window_size");
  return {MergeHeads(n.b, Attend(n.b, parts[0], keys, values, options, n.Result()).output), keys, values};
}

}  // namespace

Rules DecoderRules() {
  return {
      {"com.microsoft.GatherBlockQuantized", GatherBlockQuantized},
      {"com.microsoft.GroupQueryAttention", GroupQueryAttention, {kTotalLength}},
      {"com.microsoft.MatMulNBits", MatMulNBits},
  };
}

}  // namespace clfuse::ort
