// Inner products, for weights that lie along K and are decoded as they are read. A fragment is WIDTH_K terms of a
// row or of one column, so a block's scale is read once for all of them, and the weights need no packed copy.
//
// BY_LANES   whether each term has a sum of its own until the end, which suits a CPU's vectors
//: begin
#if $BY_LANES
$TERMS products[$ROWS][$VECTORS][$WIDTH_N] = {{{0}}};
#else
float products[$ROWS][$VECTORS][$WIDTH_N] = {{{0}}};
#endif
//: encode_a
const $TERMS a_read = lhs;
//: encode_b
const $TERMS b_read = rhs;
//: multiply
$TERMS left[$ROWS];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  $load_a;
  left[r] = a;
}
#pragma unroll
for (int v = 0; v < $VECTORS; ++v) {
#pragma unroll
  for (int d = 0; d < $WIDTH_N; ++d) {
    $load_b;
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) {
#if $BY_LANES
      products[r][v][d] = $MULTIPLY_ADD(left[r], b, products[r][v][d]);
#else
      $add_terms;
#endif
    }
  }
}
//: end
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    float columns[$WIDTH_N];
#pragma unroll
    for (int d = 0; d < $WIDTH_N; ++d) columns[d] = $COLUMN_SUM;
#if $WIDTH_N > 1
    sums[r][v] = vload$WIDTH_N(0, columns);
#else
    sums[r][v] = columns[0];
#endif
  }
}
