// Multiplies with NVIDIA's mma.sync, in subgroups of 32. The instruction leaves the order of terms and the names of
// rows and columns to us. So a fragment is 16 adjacent bytes of a row or a column, which feed two instructions, and
// each work-item ends up with whole vectors of sums.
//
// MMA       the macro of features.cl for the operands' type
// IS_TF32   whether the operands are floats
//: begin
// The instruction would cut a float down to tf32, which biases every sum. So floats are rounded first.
#if $IS_TF32
#define ROUND(word) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(as_float(word)))
#else
#define ROUND(word)
#endif
#define ENCODE(fragment, elements)                                       \
  uint words[4];                                                         \
  vstore4(as_uint4(elements), 0, words);                                 \
  ROUND(words[0]); ROUND(words[1]); ROUND(words[2]); ROUND(words[3]);    \
  const uint4 fragment = vload4(0, words)
float products[$ROWS][$VECTORS][2][2] = {{{{0}}}};
//: encode_a
ENCODE(a_read, lhs);
//: encode_b
ENCODE(b_read, rhs);
//: multiply
uint left[$ROWS][4];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  $load_a;
  vstore4(a, 0, left[r]);
}
#pragma unroll
for (int v = 0; v < $VECTORS; ++v) {
#pragma unroll
  for (int d = 0; d < 2; ++d) {
    $load_b;
    uint right[4];
    vstore4(b, 0, right);
#pragma unroll
    for (int r = 0; r < $ROWS; r += 2) {
      $MMA(products[r][v][d], products[r + 1][v][d], left[r], left[r + 1], right);
      $MMA(products[r][v][d], products[r + 1][v][d], left[r] + 2, left[r + 1] + 2, right + 2);
    }
  }
}
//: end
#undef ROUND
#undef ENCODE
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    sums[r][v] = (float4)(products[r][v][0][0], products[r][v][0][1], products[r][v][1][0], products[r][v][1][1]);
  }
}
