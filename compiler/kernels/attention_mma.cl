// Attention of halves with NVIDIA's mma.sync. Each subgroup takes its own keys straight from global memory, so the
// loop has no barrier, and the scores never leave its registers. Keys and columns are named as in multiply_mma.cl,
// so that a work-item holds four adjacent scores, which are its fragment of the second product.
//
// ROWS                a work-item's queries, eight apart
// KEY_TILES           the tiles of sixteen keys in a block
// D_STEPS             the steps of 32 terms in a score
// WIDTH_V, N_STEPS    the columns of a value that a work-item reads at once, of type WORDS, and its reads
#define BLOCK (16 * $KEY_TILES)
#define PLACE(r) ((subgroup_m * $ROWS + (r)) * 8 + eighth)
#define POWER(x) native_exp2((x) * (gain * M_LOG2E_F))
const int quarter = thread % 4;
const int eighth = thread / 4 % 8;
const int item_k = thread / 32 % $SPLIT_K;
const int subgroup_m = thread / (32 * $SPLIT_K);

uint queries[$ROWS][$D_STEPS][4];
float peaks[$ROWS], totals[$ROWS];
float sums[$ROWS][$N_STEPS][$WIDTH_V][2] = {{{{0}}}};
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  const int row = min(first_row + PLACE(r), $M - 1);
  peaks[r] = -INFINITY;
  totals[r] = 0.0f;
#pragma unroll
  for (int j = 0; j < $D_STEPS; ++j) {
    const bool present = $D % 32 == 0 || j * 4 + quarter < $D / 8;
    const int d_vector = present ? j * 4 + quarter : 0;
    $read_query;
    vstore4(present ? as_uint4(query) : (uint4)(0), 0, queries[r][j]);
  }
}

#pragma unroll 1
for (int first_key = item_k * BLOCK; first_key < $KEYS; first_key += $SPLIT_K * BLOCK) {
  float dots[$ROWS][$KEY_TILES][2][2] = {{{{0}}}};
  uint values[$KEY_TILES][$N_STEPS][4][$WIDTH_V / 2];
#pragma unroll
  for (int t = 0; t < $KEY_TILES; ++t) {
#pragma unroll
    for (int i = 0; i < 4 * $N_STEPS; ++i) {
      const int wanted = first_key + t * 16 + quarter * 4 + i % 4;
      const int key = min(wanted, $KEYS - 1);
      const int n_vector = min(i / 4 * 8 + eighth, $N / $WIDTH_V - 1);
      $read_value;
      const bool present = $KEYS % BLOCK == 0 || wanted < $KEYS;
      vstore$VALUE_WORDS(present ? as_$WORDS(value) : ($WORDS)(0), 0, values[t][i / 4][i % 4]);
    }
#pragma unroll
    for (int i = 0; i < 2 * $D_STEPS; ++i) {
      const int key = min(first_key + t * 16 + eighth / 2 * 4 + i % 2 * 2 + eighth % 2, $KEYS - 1);
      const bool present = $D % 32 == 0 || i / 2 * 4 + quarter < $D / 8;
      const int d_vector = present ? i / 2 * 4 + quarter : 0;
      $read_key;
      uint b[4];
      vstore4(present ? as_uint4(key_terms) : (uint4)(0), 0, b);
#pragma unroll
      for (int r = 0; r < $ROWS; r += 2) {
        MMA_F16(dots[r][t][i % 2], dots[r + 1][t][i % 2], queries[r][i / 2], queries[r + 1][i / 2], b);
        MMA_F16(dots[r][t][i % 2], dots[r + 1][t][i % 2], queries[r][i / 2] + 2, queries[r + 1][i / 2] + 2, b + 2);
      }
    }
  }

  uint weights[$ROWS][$KEY_TILES][2];
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    const int row = min(first_row + PLACE(r), $M - 1);
    float4 scores[$KEY_TILES];
    float peak = peaks[r];
#pragma unroll
    for (int t = 0; t < $KEY_TILES; ++t) {
      const int wanted = first_key / 4 + t * 4 + quarter;
      const int key_vector = min(wanted, ($KEYS - 1) / 4);
      const float4 product = (float4)(dots[r][t][0][0], dots[r][t][0][1], dots[r][t][1][0], dots[r][t][1][1]);
      $read_score;
      scores[t] = $KEYS % BLOCK == 0 ? score : (int4)(0, 1, 2, 3) < $KEYS - wanted * 4 ? score : (float4)(-INFINITY);
      peak = fmax(fmax(peak, fmax(scores[t].x, scores[t].y)), fmax(scores[t].z, scores[t].w));
    }
    peak = fmax(peak, as_float(SHUFFLE_XOR(as_uint(peak), 1)));
    peak = fmax(peak, as_float(SHUFFLE_XOR(as_uint(peak), 2)));
    const float shrinkage = POWER(peaks[r] - FINITE(peak));
    peaks[r] = peak;
    totals[r] *= shrinkage;
#pragma unroll
    for (int i = 0; i < $N_STEPS * $WIDTH_V * 2; ++i) sums[r][i / 2 / $WIDTH_V][i / 2 % $WIDTH_V][i % 2] *= shrinkage;
#pragma unroll
    for (int t = 0; t < $KEY_TILES; ++t) {
      const float4 weight = POWER(scores[t] - FINITE(peak));
      totals[r] += (weight.x + weight.y) + (weight.z + weight.w);
      PACK_HALVES(weights[r][t][0], weight.x, weight.y);
      PACK_HALVES(weights[r][t][1], weight.z, weight.w);
    }
  }

#pragma unroll
  for (int t = 0; t < $KEY_TILES; ++t) {
#pragma unroll
    for (int i = 0; i < $N_STEPS * $WIDTH_V; ++i) {
      const int c = i / $WIDTH_V;
      const int e = i % $WIDTH_V;
      // One column of the work-item's four keys.
      uint b[2];
#pragma unroll
      for (int pair = 0; pair < 2; ++pair) {
        const uint low = values[t][c][2 * pair][e / 2];
        const uint high = values[t][c][2 * pair + 1][e / 2];
        PERMUTE_BYTES(b[pair], low, high, e % 2 == 0 ? 0x5410u : 0x7632u);
      }
#pragma unroll
      for (int r = 0; r < $ROWS; r += 2) MMA_F16(sums[r][c][e], sums[r + 1][c][e], weights[r][t], weights[r + 1][t], b);
    }
  }
}

// The subgroups of a row agree on its peak and its total.
__local float2* const shared = (__local float2*)scratch;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  totals[r] += as_float(SHUFFLE_XOR(as_uint(totals[r]), 1));
  totals[r] += as_float(SHUFFLE_XOR(as_uint(totals[r]), 2));
  if (quarter == 0) shared[item_k * $TILE_M + PLACE(r)] = (float2)(peaks[r], totals[r]);
}
SYNC;
float factors[$ROWS];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  float peak = -FLT_MAX;
#pragma unroll
  for (int k = 0; k < $SPLIT_K; ++k) peak = fmax(peak, shared[k * $TILE_M + PLACE(r)].x);
  totals[r] = 0.0f;
#pragma unroll
  for (int k = 0; k < $SPLIT_K; ++k) {
    const float2 part = shared[k * $TILE_M + PLACE(r)];
    totals[r] += POWER(part.x - peak) * part.y;
  }
  factors[r] = POWER(peaks[r] - peak) / totals[r];
}
SYNC;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int i = 0; i < $N_STEPS * 2 * $WIDTH_V; ++i) {
    const int c = i / (2 * $WIDTH_V);
    const int column = (c * 8 + quarter * 2) * $WIDTH_V + i % (2 * $WIDTH_V);
    const float sum = sums[r][c][i % $WIDTH_V][i / $WIDTH_V % 2];
    if (column < $N) RESULT(item_k, PLACE(r), column) = NORMALIZED(sum, totals[r], factors[r]);
  }
}
#undef BLOCK
#undef PLACE
#undef POWER
