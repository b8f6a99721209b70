// tile_registers.cl for bytes, four terms to an instruction. It multiplies the stored values as signed bytes, and
// takes the zero points out at the end: the sum of (a - p)(b - q) is ab - q a - p b + p q, each summed.
const int item = thread % $ITEMS;
const int slice = thread / $ITEMS % $SPLIT;
const int band = thread / ($ITEMS * $SPLIT);

#define ADD_DOT(sum, a, b) $ADD_DOT
int dots[$ROWS][$VECTORS][4] = {{{0}}};
int row_sums[$ROWS] = {0};
int column_sums[$VECTORS][4] = {{0}};
int terms = 0;
// Not const: Mesa 25.0's rusticl aborts the process on as_char4 of a constant.
uint ones = 0x01010101u;

#pragma unroll 1
for (int outer = 0; outer < $OUTER_STEPS; ++outer) {
#pragma unroll $UNROLL
  for (int turn = 0; turn < $TURNS; ++turn) {
    const bool present = $STEPS % $SPLIT == 0 || turn * $SPLIT + slice < $STEPS;
    const int inner = present ? turn * $SPLIT + slice : $STEPS - 1;
    terms += present ? $DEPTH : 0;

    uint left[$ROWS][$WORDS];
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) {
      const int row = min(first_row + band * $ROWS + r, $ALL_ROWS - 1);
      $read_lhs;
#if $WORDS > 1
      vstore$WORDS(present ? as_uint$WORDS(lhs) ^ $LHS_SIGNS : (uint$WORDS)(0), 0, left[r]);
#else
      left[r][0] = present ? as_uint(lhs) ^ $LHS_SIGNS : 0;
#endif
    }
#pragma unroll
    for (int d = 0; d < $WORDS; ++d) {
#if $RHS_HAS_ZERO_POINT
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) ADD_DOT(row_sums[r], left[r][d], ones);
#endif
#pragma unroll
      for (int v = 0; v < $VECTORS; ++v) {
        $read_rhs;
        uint right[4];
        vstore4(present ? as_uint4(rhs) ^ $RHS_SIGNS : (uint4)(0), 0, right);
#pragma unroll
        for (int c = 0; c < 4; ++c) {
          ADD_DOT(column_sums[v][c], right[c], ones);
#pragma unroll
          for (int r = 0; r < $ROWS; ++r) ADD_DOT(dots[r][v][c], left[r][d], right[c]);
        }
      }
    }
  }
}
#undef ADD_DOT

$read_zero_points;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    sums[r][v] = vload4(0, dots[r][v]) - rhs_zero * row_sums[r] -
                 lhs_zero * (vload4(0, column_sums[v]) - rhs_zero * terms);
  }
}
