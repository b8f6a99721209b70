// Multiplies halves, at twice the rate of floats on most mobile GPUs. The fragments are those of multiply_fma.cl.
// The products of one step are summed as halves, which is short enough to stay near float32's sum.
//: begin
//: encode_a
const $A a_read = as_$A(lhs);
//: encode_b
const $B b_read = as_$B(rhs);
//: multiply
half left[$ROWS][$B_READS];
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
for (int v = 0; v < $VECTORS; ++v) {
  $B partial[$ROWS];
#pragma unroll
  for (int d = 0; d < $B_READS; ++d) {
    $load_b;
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) partial[r] = d == 0 ? left[r][d] * b : $MULTIPLY_ADD(($B)(left[r][d]), b, partial[r]);
  }
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) sums[r][v] += convert_$VECTOR(partial[r]);
}
//: end
