#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/attention.hpp"
#include "ops/conversion.hpp"
#include "ops/elementwise.hpp"
#include "ops/indexing.hpp"
#include "ops/join.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"
#include "ops/normalization.hpp"
#include "ops/reduction.hpp"
#include "ops/slice.hpp"

namespace clfuse::ort {
namespace {

Value Sum(const Node& n, const Value& a, const Value& b) {
  return Binary(n.b, ops::BinaryOp::kAdd, a, b, a.type);
}

Value ByHead(const Node& n, const Value& x, int64_t heads) {
  return x.Rank() == 4 ? x : SplitHeads(n.b, x, heads);
}

Value AfterPast(const Node& n, const std::optional<Value>& past, const Value& x) {
  return past ? Concatenate(n.b, {*past, x}, 2, x.type) : x;
}

// The rows of `table` that `ids` name.
Value LookUp(const Node& n, const Value& table, const Value& ids) {
  table.RequireRank(2);
  n.CheckIndices(ids, {table.Extents()[0]});
  return Gather(n.b, table, ids, 0);
}

// [1, count]
Value Positions(const Node& n, const Value& first, int64_t count) {
  return Reshape(n.b, Sequence(n.b, first, Integers(n.b, {1}, Element::kS32), count, first.type), {1, count});
}

Results StandardAttention(const Node& n) {
  const Value queries = ByHead(n, n.Input(0), n.Int("q_num_heads", 0));
  const Value new_keys = ByHead(n, n.Input(1), n.Int("kv_num_heads", 0));
  const Value keys = AfterPast(n, n.Optional(4), new_keys);
  const Value values = AfterPast(n, n.Optional(5), ByHead(n, n.Input(2), n.Int("kv_num_heads", 0)));
  ops::AttentionOptions options = {
      .scale = n.Find<float>("scale"), .softcap = n.Float("softcap", 0), .key_ends = n.Optional(6)};
  if (n.Has(3)) (n.Input(3).type.IsBool() ? options.keep : options.bias) = n.Input(3);
  if (n.Flag("is_causal")) {
    if (n.Has(6)) Fail<Refusal>("versions of ONNX differ on where a causal mask starts among padded keys");
    options.causal_offset = keys.Extents()[2] - new_keys.Extents()[2];
  }
  const ops::Attended result = Attend(n.b, queries, keys, values, options, n.Result());
  const std::vector stages = {result.scaled, result.capped, result.masked, result.weights};
  const int64_t stage = n.Int("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages)) Fail<Refusal>("the qk_matmul_output_mode is {}", stage);
  return {n.Narrow(0).Rank() == 4 ? result.output : MergeHeads(n.b, result.output), keys, values,
          stages[stage]};
}

// For com.microsoft's two operators. The mask holds lengths, lengths and then starts, or a flag for each key.
Value AttendMasked(const Node& n, const Value& queries, const Value& keys, const Value& values,
                   size_t mask_input) {
  keys.RequireRank(4);
  ops::AttentionOptions options = {.bias = n.Optional(5), .masked = n.Float("mask_filter_value", -10000)};
  if (n.Float("scale", 0) != 0) options.scale = n.Float("scale", 0);
  if (n.Flag("unidirectional")) options.causal_offset = keys.Extents()[2] - queries.Extents()[2];
  if (const std::optional<Value> mask = n.Optional(mask_input)) {
    const int64_t batch = queries.Extents()[0];
    if (mask->Rank() > 3) Fail<Refusal>("its mask has {} axes", mask->Rank());
    if (mask->Rank() > 1) {
      options.keep = Unsqueeze(n.b, *mask, mask->Rank() == 2 ? Ints{1, 2} : Ints{1});
    } else if (mask->Count() == batch) {
      options.key_ends = mask;
    } else {
      const std::vector<Value> bounds = Split(n.b, *mask, 0, {batch, batch});
      options.key_ends = bounds[0];
      options.key_starts = bounds[1];
    }
  }
  return MergeHeads(n.b, Attend(n.b, queries, keys, values, options, n.Result()).output);
}

Results ProjectedAttention(const Node& n) {
  if (n.Flag("do_rotary") || n.Flag("past_present_share_buffer"))
    Fail<Refusal>("it rotates, or shares its past's buffer");
  const Value all = MatMul(n.b, n.Narrow(0), n.Narrow(1), {.bias = n.Optional(2)}, n.Result());
  all.RequireRank(3);
  std::vector<Value> parts = Split(n.b, all, 2, n.List("qkv_hidden_sizes", Ints(3, all.Extents()[2] / 3)));
  Require(parts.size() == 3, "qkv_hidden_sizes has {} numbers", parts.size());
  for (Value& part : parts) part = SplitHeads(n.b, part, n.Required<int64_t>("num_heads"));
  for (int64_t i = 0; n.Has(4) && i < 2; ++i)
    parts[i + 1] = AfterPast(n, Row(n, n.Input(4), i), parts[i + 1]);
  const Value output = AttendMasked(n, parts[0], parts[1], parts[2], 3);
  if (!n.Wants(1)) return output;
  return {output, Stack(n.b, {parts[1], parts[2]}, 0, n.Result(1))};
}

// Queries, keys and values. An input of [batch, positions, heads, parts, features] holds several of them.
std::vector<Value> UnpackedInputs(const Node& n) {
  std::vector<Value> parts;
  for (size_t input = 0; input < 3 && parts.size() < 3; ++input) {
    const Value x = n.Input(input);
    if (x.Rank() != 5) parts.push_back(x);
    for (int64_t part = 0; x.Rank() == 5 && part < x.Extents()[3] && parts.size() < 3; ++part)
      parts.push_back(MergeHeads(n.b, Row(n, Transpose(n.b, x, {3, 0, 2, 1, 4}), part)));
  }
  Require(parts.size() == 3, "its queries, keys or values are missing");
  return parts;
}

Results MultiHeadAttention(const Node& n) {
  if (n.Has(8) || n.Has(9)) Fail<Refusal>("it shares its past's buffer");
  std::vector<Value> parts = UnpackedInputs(n);
  int64_t first = 0;
  for (Value& part : parts) {
    // Keys and values that come by head have had their bias.
    if (n.Has(3) && part.Rank() == 3) {
      part = Sum(n, part, Crop(n.b, n.Input(3), {first}, {part.Extents()[2]}));
      first += part.Extents()[2];
    }
    part = ByHead(n, part, n.Required<int64_t>("num_heads"));
  }
  const Value keys = AfterPast(n, n.Optional(6), parts[1]);
  const Value values = AfterPast(n, n.Optional(7), parts[2]);
  return {AttendMasked(n, parts[0], keys, values, 4), keys, values};
}

Value RotateInput(const Node& n, const Value& x, const Value& cosines, const Value& sines, int64_t pairs) {
  const int64_t features = n.Int("rotary_embedding_dim", 0);
  const Value rotated =
      Rotate(n.b, x, cosines, sines, features > 0 ? features / 2 : pairs, n.Flag("interleaved"), n.Result());
  return n.Narrow(0).Rank() == 4 ? rotated : MergeHeads(n.b, rotated);
}

Value StandardRotaryEmbedding(const Node& n) {
  const Value x = ByHead(n, n.Input(0), n.Int("num_heads", 0));
  const auto table = [&](size_t input) {
    return n.Has(3) ? LookUp(n, n.Input(input), n.Input(3)) : n.Input(input);
  };
  return RotateInput(n, x, table(1), table(2), x.Extents()[3] / 2);
}

// One position stands for all that follow it, and without a number of heads the tables give their size.
Value MicrosoftRotaryEmbedding(const Node& n) {
  if (n.Flag("is_packed_batching")) Fail<Refusal>("its batches are packed");
  n.Narrow(2).RequireRank(2);
  const Value input = n.Input(0);
  input.RequireShape(input.Rank() >= 3, "one of rank 3 or 4");
  const int64_t pairs = n.Narrow(2).Extents()[1];
  const int64_t heads = n.Int("num_heads", 0);
  const Value x = ByHead(n, input, heads > 0 ? heads : input.Extents()[2] / std::max<int64_t>(2 * pairs, 1));
  const Value positions = n.Narrow(1).Rank() < 2 ? Positions(n, n.Input(1), x.Extents()[2]) : n.Input(1);
  return RotateInput(n, x, LookUp(n, n.Input(2), positions), LookUp(n, n.Input(3), positions), pairs);
}

Results EmbedLayerNormalization(const Node& n) {
  const Value ids = n.Input(0);
  ids.RequireRank(2);
  const Value positions =
      n.Has(8) ? n.Input(8) : Positions(n, Integers(n.b, {0}, Element::kS32), ids.Extents()[1]);
  Value sum = Sum(n, LookUp(n, n.Input(2), ids), LookUp(n, n.Input(3), positions));
  if (n.Has(1) && n.Has(4)) sum = Sum(n, sum, LookUp(n, n.Input(4), n.Input(1)));
  const ops::NormalizeOptions options = {
      .epsilon = n.Float("epsilon", 1e-12F), .scale = n.Input(5), .bias = n.Input(6)};
  const Value mask = n.Has(7) ? n.Input(7) : Fill(n.b, ids.Extents(), 0, Element::kS32);
  return {Normalize(n.b, sum, {sum.Rank() - 1}, options, n.Result()).value,
          Reduce(n.b, ops::ReduceOp::kSum, mask, {1}, ops::ReducedAxes::kDrop, Element::kS32), sum};
}

}  // namespace

Rules TransformerRules() {
  return {
      {"Attention", StandardAttention},
      {"RotaryEmbedding", StandardRotaryEmbedding},
      {"com.microsoft.Attention", ProjectedAttention},
      {"com.microsoft.EmbedLayerNormalization", EmbedLayerNormalization},
      {"com.microsoft.MultiHeadAttention", MultiHeadAttention},
      {"com.microsoft.RotaryEmbedding", MicrosoftRotaryEmbedding},
  };
}

}  // namespace clfuse::ort
