#pragma once

#include <limits>

#include "ops/builder.hpp"

// Attention and what goes with it. A tensor "by head" is [batch, heads, positions, features].
namespace clfuse::ops {

// From [batch, positions, heads * features], and back.
Value SplitHeads(Builder& builder, const Value& x, int64_t heads);
Value MergeHeads(Builder& builder, const Value& x);

struct AttentionOptions {
  // Multiplies the products of queries and keys. Without it, 1 / sqrt(features).
  std::optional<float> scale{};
  // If positive, scores become softcap * tanh(score / softcap) before they are masked.
  float softcap = 0;
  // These broadcast to [batch, heads, queries, keys], but that keys past a short last axis are masked. The
  // bias is added, and a key is masked where `keep` is zero.
  std::optional<Value> bias{};
  std::optional<Value> keep{};
  // Each [batch]: the keys from the end on, and those before the start, are masked.
  std::optional<Value> key_ends{};
  std::optional<Value> key_starts{};
  // Query i sees no key after i + causal_offset.
  std::optional<int64_t> causal_offset{};
  // [batch, queries]: a query sees no key after its position, and with a window only that many up to it.
  std::optional<Value> query_positions{};
  std::optional<int64_t> window{};
  // What masking adds to a score.
  float masked = -std::numeric_limits<float>::infinity();
};

struct Attended {
  // By head.
  Value output;
  // The stages of [batch, heads, queries, keys]. They cost nothing unless they are used.
  Value scaled;
  Value capped;
  Value masked;
  Value weights;
};

// All inputs are by head. Consecutive heads of queries may share one head of keys and values.
Attended Attend(Builder& builder, const Value& queries, const Value& keys, const Value& values,
                const AttentionOptions& options, const Type& result);

// [batch, count]: consecutive positions that end at `last`, which is [batch], but start no earlier than 0.
Value PositionsUpTo(Builder& builder, const Value& last, int64_t count);

// By head: `past` up to the first of the consecutive `positions`, which are [batch, tokens], then the new
// `tokens`, then zeros. The result is as long as `past`, or `least_length` if that is more.
Value AppendToCache(Builder& builder, const std::optional<Value>& past, const Value& tokens,
                    const Value& positions, int64_t least_length);

// Rotates pairs of the first features of `x`, which is by head. The cosines and sines are [batch, positions,
// pairs], where the first two axes broadcast. A pair is two neighbours if `interleaved`, else `pairs` apart.
Value Rotate(Builder& builder, const Value& x, const Value& cosines, const Value& sines, int64_t pairs,
             bool interleaved, const Type& result);

}  // namespace clfuse::ops
