// Attention of halves on NVIDIA's tensor cores. Keys and values pass through a ring of chunks in local memory, as in
// path_staged.cl, and each of SPLIT_K subgroups takes one block of a chunk. The scores never leave its registers: a
// work-item holds four adjacent ones, which are its fragment of the second product.
//
// ROWS                              a work-item's queries, eight apart
// ITEMS_M                           the subgroups along the queries, of which TEAM multiply together: 4 for wgmma, else 1
// KEY_TILES                         the tiles of sixteen keys in a block
// D_STEPS, N_STEPS                  the steps of sixteen terms in a score, and of sixteen columns in a value
//: loop_over_keys
#define BLOCK (16 * $KEY_TILES)
#define CHUNK ($SPLIT_K * BLOCK)
#define PLACE(r) ((subgroup_m * $ROWS + (r)) * 8 + eighth)
#define POWER(x) FAST_EXP2((x) * (gain * M_LOG2E_F))
// The panels of the queries come first. A chunk is those of the keys, and then those of the values.
#define KEY_PANELS (($D + 63) / 64)
#define QUERY_PANEL(panel) ((panel) * $TILE_M * 8)
#define PANEL(side, panel) (QUERY_PANEL(KEY_PANELS) + ((side) * (KEY_PANELS + ($N + 63) / 64) + (panel)) * CHUNK * 8)
#define QUERY_AT(line, fragment) (fragments + QUERY_PANEL((fragment) / 8) + IN_PANEL(line, fragment))
#define KEY_AT(side, line, fragment) (fragments + PANEL(side, (fragment) / 8) + IN_PANEL(line, fragment))
#define VALUE_AT(side, line, fragment) (fragments + PANEL(side, KEY_PANELS + (fragment) / 8) + IN_PANEL(line, fragment))
__local uint4* const fragments = (__local uint4*)scratch;
const uint quarter = thread % 4u;
const uint eighth = thread / 4u % 8u;
const uint subgroup_m = thread / 32u % $ITEMS_M;
const uint item_k = thread / (32u * $ITEMS_M) % $SPLIT_K;

#pragma unroll
for (uint first = 0; first < KEY_PANELS * $TILE_M; first += $GROUP_SIZE / 8) {
  const uint line = (first + thread / 8u) % $TILE_M;
  const uint fragment = (first + thread / 8u) / $TILE_M * 8 + thread % 8u;
  if (KEY_PANELS * $TILE_M % ($GROUP_SIZE / 8) != 0 && fragment >= KEY_PANELS * 8) break;
  const bool present = first_row + (int)line < $M && fragment < $D / 8;
  const int row = min(first_row + (int)line, $M - 1);
  const int d_vector = min((int)fragment, $D / 8 - 1);
  __local uint4* const place = QUERY_AT(line, fragment);
  $fetch_query;
}

float peaks[$ROWS], totals[$ROWS];
float sums[$ROWS][2 * $N_STEPS][2] = {{{0}}};
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  peaks[r] = -INFINITY;
  totals[r] = 0.0f;
}

#pragma unroll 1
for (int chunk = 0, side = 0; (chunk - $RING + 1) * CHUNK < $KEYS; ++chunk) {
  const int oldest = side == $RING - 1 ? 0 : side + 1;
  if (chunk * CHUNK < $KEYS) {
    $fetch;
  }
  END_COPIES;
  const int first_key = (chunk - $RING + 1) * CHUNK + item_k * BLOCK;
  if (chunk >= $RING - 1 && first_key < $KEYS && first_row + (int)subgroup_m / $TEAM * $TEAM * $ROWS * 8 < $M) {
    float dots[$ROWS][$KEY_TILES][2][2] = {{{{0}}}};
    $multiply_keys;
    uint weights[$ROWS][$KEY_TILES][2];
    $softmax;
    $multiply_values;
  }
  AWAIT_COPIES_BUT($RING - 2);
#if $TEAM > 1
  PUBLISH_PANELS;
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  side = oldest;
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
  for (int c = 0; c < $N / 8; ++c) {
    const float2 sum = (float2)(sums[r][c][0], sums[r][c][1]);
    *(__local float2*)&RESULT(item_k, PLACE(r), c * 8 + quarter * 2) = NORMALIZED(sum, totals[r], factors[r]);
  }
}
#undef BLOCK
#undef CHUNK
#undef PLACE
#undef POWER
#undef KEY_PANELS
#undef QUERY_PANEL
#undef PANEL
#undef QUERY_AT
#undef KEY_AT
#undef VALUE_AT
//: fetch
// Eight work-items fetch each line of a panel.
#pragma unroll
for (uint first = 0; first < CHUNK; first += $GROUP_SIZE / 8) {
  const uint line = first + thread / 8u;
  const int wanted = chunk * CHUNK + HELD_IN_PAIRS_BY(line);
  const int key = min(wanted, $KEYS - 1);
  if (CHUNK % ($GROUP_SIZE / 8) != 0 && line >= CHUNK) break;
#pragma unroll
  for (int panel = 0; panel < KEY_PANELS; ++panel) {
    const uint fragment = panel * 8 + thread % 8u;
    const bool present = wanted < $KEYS && fragment < $D / 8;
    const int d_vector = min((int)fragment, $D / 8 - 1);
    __local uint4* const place = KEY_AT(side, line, fragment);
    $fetch_key;
  }
#pragma unroll
  for (int panel = 0; panel * 64 < $N; ++panel) {
    const uint fragment = panel * 8 + thread % 8u;
    const bool present = wanted < $KEYS && fragment < $N / 8;
    const int n_vector = min((int)fragment, $N / 8 - 1);
    __local uint4* const place = VALUE_AT(side, line, fragment);
    $fetch_value;
  }
}
//: copy
COPY_ASYNC(place, terms, present && terms_is_wanted);
//: store
*place = present ? as_uint4(terms) : (uint4)(0);
//: softmax
float4 scores[$ROWS][$KEY_TILES];
#pragma unroll
for (int i = 0; i < $ROWS * $KEY_TILES; ++i) {
  const int r = i / $KEY_TILES;
  const int t = i % $KEY_TILES;
  const int row = min(first_row + (int)PLACE(r), $M - 1);
  const int key_vector = min(first_key / 4 + t * 4 + (int)quarter, ($KEYS - 1) / 4);
  const float4 product = (float4)(dots[r][t][0][0], dots[r][t][0][1], dots[r][t][1][0], dots[r][t][1][1]);
  $read_score;
  scores[r][t] = score;
}
if ($KEYS % BLOCK != 0 && first_key + BLOCK > $KEYS) {
#pragma unroll
  for (int i = 0; i < $ROWS * $KEY_TILES; ++i) {
    const int4 present = (int4)(0, 1, 2, 3) < $KEYS - first_key - i % $KEY_TILES * 16 - (int)quarter * 4;
    scores[i / $KEY_TILES][i % $KEY_TILES] = present ? scores[i / $KEY_TILES][i % $KEY_TILES] : (float4)(-INFINITY);
  }
}

// A peak may lag behind, as long as the weights stay below 256. Then few blocks have to scale the sums.
float tops[$ROWS];
bool outgrown = false;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  tops[r] = peaks[r];
#pragma unroll
  for (int t = 0; t < $KEY_TILES; ++t)
    tops[r] = fmax(fmax(tops[r], fmax(scores[r][t].x, scores[r][t].y)), fmax(scores[r][t].z, scores[r][t].w));
  outgrown |= (tops[r] - peaks[r]) * (gain * M_LOG2E_F) > 8.0f;
}
if (ANY_IN_SUBGROUP(outgrown)) {
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    tops[r] = fmax(tops[r], as_float(SHUFFLE_XOR(as_uint(tops[r]), 1)));
    tops[r] = fmax(tops[r], as_float(SHUFFLE_XOR(as_uint(tops[r]), 2)));
    const float shrinkage = POWER(peaks[r] - FINITE(tops[r]));
    peaks[r] = tops[r];
    totals[r] *= shrinkage;
#pragma unroll
    for (int i = 0; i < 4 * $N_STEPS; ++i) sums[r][i / 2][i % 2] *= shrinkage;
  }
}

#pragma unroll
for (int i = 0; i < $ROWS * $KEY_TILES; ++i) {
  const int r = i / $KEY_TILES;
  const int t = i % $KEY_TILES;
  const float4 below = scores[r][t] - FINITE(peaks[r]);
  const float4 weight = (float4)(POWER(below.x), POWER(below.y), POWER(below.z), POWER(below.w));
  totals[r] += (weight.x + weight.y) + (weight.z + weight.w);
  PACK_HALVES(weights[r][t][0], weight.x, weight.y);
  PACK_HALVES(weights[r][t][1], weight.z, weight.w);
}
