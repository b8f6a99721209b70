// The two products of attention_mma.cl for one block of keys, by mma.sync and by wgmma.
//: keys_by_mma
#pragma unroll
for (int j = 0; j < $D_STEPS; ++j) {
  const uint fragment = 2 * j + thread / 8u % 2;
  const uint lines_down = thread / 16u % 2 * 8;
  uint queries[$ROWS][2];
#pragma unroll
  for (int r = 0; r < $ROWS; r += 2) {
    uint a[4];
    LOAD_MATRICES("", a, QUERY_AT(thread % 8u, fragment) + ((subgroup_m * $ROWS + r) * 8 + lines_down) * 8);
    for (int i = 0; i < 4; ++i) queries[r + i / 2][i % 2] = a[i];
  }
#pragma unroll
  for (int t = 0; t < $KEY_TILES; ++t) {
    uint b[4];
    LOAD_MATRICES("", b, KEY_AT(oldest, thread % 8u, fragment) + (item_k * BLOCK + t * 16 + lines_down) * 8);
#pragma unroll
    for (int r = 0; r < $ROWS; r += 2) {
      MMA_F16(dots[r][t][0], dots[r + 1][t][0], queries[r], queries[r + 1], b);
      MMA_F16(dots[r][t][1], dots[r + 1][t][1], queries[r], queries[r + 1], b + 2);
    }
  }
}
//: values_by_mma
#pragma unroll
for (int i = 0; i < $KEY_TILES * $N_STEPS; ++i) {
  const int t = i / $N_STEPS;
  const int c = i % $N_STEPS * 2;
  uint b[4];
  LOAD_MATRICES(".trans", b, VALUE_AT(oldest, thread % 16u, c + thread / 16u % 2) + (item_k * BLOCK + t * 16) * 8);
#pragma unroll
  for (int r = 0; r < $ROWS; r += 2) {
    MMA_F16(sums[r][c], sums[r + 1][c], weights[r][t], weights[r + 1][t], b);
    MMA_F16(sums[r][c + 1], sums[r + 1][c + 1], weights[r][t], weights[r + 1][t], b + 2);
  }
}
//: keys_by_wgmma
// The queries must not be in registers: ptxas 13.0 overwrites an operand of wgmma that a loop keeps there.
PIN(dots, 8 * $KEY_TILES);
BEGIN_PRODUCTS;
#pragma unroll
for (int j = 0; j < $D_STEPS; ++j) {
  const ulong left = DESCRIPTOR(QUERY_PANEL(j / 4) + subgroup_m / 4 * 64 * 8 + j % 4 * 2);
  const ulong right = DESCRIPTOR(PANEL(oldest, j / 4) + item_k * BLOCK * 8 + j % 4 * 2);
  $add_dots;
}
END_PRODUCTS;
AWAIT_PRODUCTS_BUT(0);
PIN(dots, 8 * $KEY_TILES);
//: values_by_wgmma
PIN(sums, 8 * $N_STEPS);
PIN(weights, 4 * $KEY_TILES);
BEGIN_PRODUCTS;
#pragma unroll
for (int i = 0; i < $KEY_TILES * $N_STEPS / 4; ++i) {
  const int t = i % $KEY_TILES;
  const int panel = i / $KEY_TILES;
  const uint left[4] = {weights[0][t][0], weights[1][t][0], weights[0][t][1], weights[1][t][1]};
  const ulong right = DESCRIPTOR(PANEL(oldest, KEY_PANELS + panel) + (item_k * BLOCK + t * 16) * 8);
  $add_values;
}
END_PRODUCTS;
AWAIT_PRODUCTS_BUT(0);
PIN(sums, 8 * $N_STEPS);
