// Multiplies bytes, four terms to an instruction. A left fragment is B_READS words of a row, and a right one is a
// word of each of four columns. It takes the stored values as signed bytes, and takes the zero points out at the
// end: the sum of (a - p)(b - q) is ab - q a - p b + p q, each summed.
//
// ADD_DOT            the instruction
// A_SIGNS, B_SIGNS   flipping these bits takes 128 from unsigned bytes
//: begin
#define ADD_DOT(sum, a, b) $ADD_DOT
int dots[$ROWS][$VECTORS][4] = {{{0}}};
int row_sums[$ROWS] = {0};
int column_sums[$VECTORS][4] = {{0}};
// Not const: Mesa 25.0's rusticl aborts the process on as_char4 of a constant.
uint ones = 0x01010101u;
//: encode_a
const $A a_read = as_$A(lhs) ^ $A_SIGNS;
//: encode_b
const uint4 b_read = as_uint4(rhs) ^ $B_SIGNS;
//: multiply
uint left[$ROWS][$B_READS];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  $load_a;
#if $B_READS > 1
  vstore$B_READS(a, 0, left[r]);
#else
  left[r][0] = a;
#endif
}
#pragma unroll
for (int d = 0; d < $B_READS; ++d) {
#if $B_HAS_ZERO_POINT
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) ADD_DOT(row_sums[r], left[r][d], ones);
#endif
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    $load_b;
    uint right[4];
    vstore4(b, 0, right);
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      ADD_DOT(column_sums[v][c], right[c], ones);
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) ADD_DOT(dots[r][v][c], left[r][d], right[c]);
    }
  }
}
//: end
#undef ADD_DOT
$read_zero_points;
const int terms = item_k == 0 ? $K : 0;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    sums[r][v] = vload4(0, dots[r][v]) - b_zero * row_sums[r] - a_zero * (vload4(0, column_sums[v]) - b_zero * terms);
  }
}
