// A tile of sums in the registers of a warp, multiplied by mma.sync, with operands read straight from global
// memory. The instruction leaves the order of terms and the names of rows and columns to us. So each work-item
// reads 16 adjacent bytes of a row or column, for two instructions, and ends up with whole vectors of sums.
const int quarter = thread % 4;
const int eighth = thread / 4 % 8;
const int warp_column = thread / 32 % ($ITEMS / 4);
const int slice = thread / (8 * $ITEMS) % $SPLIT;
const int item = warp_column * 4 + quarter;
const int band = thread / (8 * $ITEMS * $SPLIT) * 8 + eighth;

#define MMA(upper, lower, a_upper, a_lower, b)                                                            \
  asm("mma.sync.aligned.$INSTRUCTION.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"((upper)[0]), "+f"((upper)[1]), "+f"((lower)[0]), "+f"((lower)[1])                            \
      : "r"((a_upper)[0]), "r"((a_lower)[0]), "r"((a_upper)[1]), "r"((a_lower)[1]), "r"((b)[0]), "r"((b)[1]))
// The instruction would cut a float down to tf32, which biases every sum. So floats are rounded first.
#if $DEPTH == 4
#define ROUND(word) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(as_float(word)))
#else
#define ROUND(word)
#endif
float products[$ROWS][$VECTORS][2][2] = {{{{0}}}};

#pragma unroll 1
for (int outer = 0; outer < $OUTER_STEPS; ++outer) {
#pragma unroll $UNROLL
  for (int turn = 0; turn < $TURNS; ++turn) {
    const int wanted = (turn * $SPLIT + slice) * 4 + quarter;
    const bool present = $STEPS % (4 * $SPLIT) == 0 || wanted < $STEPS;
    const int inner = present ? wanted : $STEPS - 1;

    uint left[$ROWS][4];
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) {
      const int row = min(first_row + band * $ROWS + r, $ALL_ROWS - 1);
      $read_lhs;
      vstore4(present ? as_uint4(lhs) : (uint4)(0), 0, left[r]);
#pragma unroll
      for (int w = 0; w < 4; ++w) ROUND(left[r][w]);
    }
#pragma unroll
    for (int v = 0; v < $VECTORS; ++v) {
#pragma unroll
      for (int pair = 0; pair < 2; ++pair) {
        $read_rhs;
        uint right[4];
        vstore4(present ? as_uint4(rhs) : (uint4)(0), 0, right);
#pragma unroll
        for (int w = 0; w < 4; ++w) ROUND(right[w]);
#pragma unroll
        for (int r = 0; r < $ROWS; r += 2) {
          MMA(products[r][v][pair], products[r + 1][v][pair], left[r], left[r + 1], right);
          MMA(products[r][v][pair], products[r + 1][v][pair], left[r] + 2, left[r + 1] + 2, right + 2);
        }
      }
    }
  }
}
#undef MMA
#undef ROUND

#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    sums[r][v] = (float4)(products[r][v][0][0], products[r][v][0][1], products[r][v][1][0], products[r][v][1][1]);
  }
}
