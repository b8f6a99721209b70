#include "ops/attention.hpp"

#include <cmath>

#include "ops/movement.hpp"
#include "ops/normalization.hpp"

namespace clfuse::ops {
namespace {

constexpr size_t kKeyAxis = 3;

ir::DataType OperandTypeOf(const Value& a, const Value& b) {
  const bool halves = a.stored.type == ir::DataType::kF16 && b.stored.type == ir::DataType::kF16;
  return halves ? ir::DataType::kF16 : ir::DataType::kF32;
}

// Whether a bias or a mask reaches the key at `at`.
Expr ReachesKey(const Value& mask, const Shape& scores, const Index& at) {
  const int64_t keys = mask.Rank() == 0 || mask.Extents().back() == 1 ? scores.back() : mask.Extents().back();
  mask.RequireBroadcastTo(With(scores, kKeyAxis, std::min(keys, scores.back())));
  return at[kKeyAxis] < keys;
}

Expr MaskedScore(const Value& scores, const AttentionOptions& options, const Index& at) {
  const Expr& key = at[kKeyAxis];
  Expr score = scores(at);
  Expr seen = ir::BoolLiteral(true);
  if (const auto& bias = options.bias) {
    seen = seen && ReachesKey(*bias, scores.Extents(), at);
    score = score + (*bias)(BroadcastIndex(at, bias->Extents()));
  }
  if (const auto& keep = options.keep) {
    seen = seen && ReachesKey(*keep, scores.Extents(), at);
    seen = seen && Convert(LoadBroadcast(keep->stored, at), ir::ValueType::kBool);
  }
  for (const auto& bound : {options.key_ends, options.key_starts}) {
    if (bound) bound->RequireShape({scores.Extents()[0]});
  }
  if (options.key_ends) seen = seen && key < options.key_ends->Exactly({at[0]});
  if (options.key_starts) seen = seen && key >= options.key_starts->Exactly({at[0]});
  if (const auto& positions = options.query_positions) {
    positions->RequireShape({scores.Extents()[0], scores.Extents()[2]});
    const Expr own = positions->Exactly({at[0], at[2]});
    seen = seen && key <= own;
    if (options.window) seen = seen && key > own - *options.window;
  }
  score = Select(seen, score, std::isinf(options.masked) ? Expr(options.masked) : score + options.masked);
  if (!options.causal_offset) return score;
  return Select(key <= at[2] + *options.causal_offset, score, -std::numeric_limits<float>::infinity());
}

}  // namespace

Value SplitHeads(Builder& builder, const Value& x, int64_t heads) {
  x.RequireRank(3);
  const Shape& shape = x.Extents();
  Require(heads > 0 && shape[2] % heads == 0, "{} heads do not divide the {} features of {}", heads, shape[2],
          x.name);
  return Transpose(builder, Reshape(builder, x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

Value MergeHeads(Builder& builder, const Value& x) {
  x.RequireRank(4);
  const Shape& shape = x.Extents();
  return Reshape(builder, Transpose(builder, x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

Attended Attend(Builder& builder, const Value& queries, const Value& keys, const Value& values,
                const AttentionOptions& options, const Type& result) {
  for (const Value* input : {&queries, &keys, &values}) input->RequireRank(4);
  const Shape& q = queries.Extents();
  const int64_t key_heads = keys.Extents()[1];
  const int64_t key_count = keys.Extents()[2];
  keys.RequireShape({q[0], key_heads, key_count, q[3]});
  values.RequireShape(With(keys.Extents(), 3, values.Extents()[3]));
  Require(key_heads > 0 && q[1] > 0 && q[1] % key_heads == 0, "{} heads of keys do not divide {} of queries",
          key_heads, q[1]);
  const auto key_head = [&](const Index& at) { return FloorDiv(at[1], q[1] / key_heads); };

  const Shape shape = With(q, kKeyAxis, key_count);
  const Tensor products = builder.Graph().AddContraction(
      shape, {q[3]}, [&](const Index& at, const Index& tap) { return queries(With(at, 3, tap[0])); },
      [&](const Index& at, const Index& tap) {
        return keys({at[0], key_head(at), at[kKeyAxis], tap[0]});
      },
      OperandTypeOf(queries, keys));
  const float scale = options.scale.value_or(1 / std::sqrt(static_cast<float>(q[3])));
  const auto scores = [&](const Body& value) { return builder.Compute(shape, Element::kF32, value); };
  const Value scaled = scores([&](const Index& at) { return products(at) * scale; });
  const auto cap = [&](const Index& at) { return options.softcap * Tanh(scaled(at) / options.softcap); };
  const Value capped = options.softcap > 0 ? scores(cap) : scaled;
  const Value masked = scores([&](const Index& at) { return MaskedScore(capped, options, at); });
  const Value weights = Softmax(builder, masked, {kKeyAxis}, {}, result);

  const Tensor sums = builder.Graph().AddContraction(
      With(q, 3, values.Extents()[3]), {key_count},
      [&](const Index& at, const Index& tap) { return weights(With(at, kKeyAxis, tap[0])); },
      [&](const Index& at, const Index& tap) {
        return values({at[0], key_head(at), tap[0], at[3]});
      },
      OperandTypeOf(weights, values));
  return {builder.Compute(sums.shape, result, sums), scaled, capped, masked, weights};
}

Value PositionsUpTo(Builder& builder, const Value& last, int64_t count) {
  last.RequireRank(1);
  last.RequireType(last.type.IsPlainInteger(), "an integer");
  return builder.Compute({last.Count(), count}, Element::kS32, [&](const Index& at) {
    return ToInt(Clamp(last.Exactly({at[0]}), count - 1, ir::kMaxElements)) - (count - 1) + at[1];
  });
}

Value AppendToCache(Builder& builder, const std::optional<Value>& past, const Value& tokens,
                    const Value& positions, int64_t least_length) {
  tokens.RequireRank(4);
  const int64_t count = tokens.Extents()[2];
  positions.RequireShape({tokens.Extents()[0], count});
  if (past) past->RequireRank(4);
  const int64_t past_length = past ? past->Extents()[2] : 0;
  if (past) past->RequireShape(With(tokens.Extents(), 2, past_length));
  const int64_t length = std::max(past_length, least_length);
  Require(length >= count, "a cache of {} positions cannot take {} tokens", length, count);
  return builder.Compute(With(tokens.Extents(), 2, length), tokens.type, [&](const Index& at) {
    const Expr token = at[2] - positions.Exactly({at[0], 0});
    const Expr old = past_length > 0 ? (*past)(at) : 0.0F;
    return Select(token < 0, old, Select(token < count, tokens(With(at, 2, token)), 0.0F));
  });
}

Value Rotate(Builder& builder, const Value& x, const Value& cosines, const Value& sines, int64_t pairs,
             bool interleaved, const Type& result) {
  x.RequireRank(4);
  const Shape& shape = x.Extents();
  Require(pairs > 0 && pairs <= shape[3] / 2, "{} pairs are rotated of {} features", pairs, shape[3]);
  for (const Value* table : {&cosines, &sines}) {
    table->RequireRank(3);
    table->RequireBroadcastTo({shape[0], shape[2], std::max(pairs, table->Extents()[2])});
  }
  return builder.Compute(shape, result, [&](const Index& at) {
    const Expr& feature = at[3];
    const Expr pair = interleaved ? FloorDiv(feature, 2) : FloorMod(feature, pairs);
    const Expr second = interleaved ? FloorMod(feature, 2) : FloorDiv(feature, pairs);  // 0 or 1
    const Expr partner = x(With(at, 3, feature + (1 - second * 2) * (interleaved ? 1 : pairs)));
    const Index angle = {at[0], at[2], pair};
    const Expr rotated = x(at) * cosines(angle) + Select(Equal(second, 0), -partner, partner) * sines(angle);
    return Select(feature < 2 * pairs, rotated, x(at));
  });
}

}  // namespace clfuse::ops
