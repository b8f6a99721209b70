// Multiplies with the device's ordinary arithmetic. A left fragment is B_READS terms of a row, and a right one is
// one term of a vector of columns.
//
// MULTIPLY_ADD   a function or macro for a * b + c
//: begin
//: encode_a
const $TERMS a_read = lhs;
//: encode_b
const $B b_read = rhs;
//: multiply
$SCALAR left[$ROWS][$B_READS];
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
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    $load_b;
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) sums[r][v] = $MULTIPLY_ADD(($VECTOR)(left[r][d]), b, sums[r][v]);
  }
}
//: end
