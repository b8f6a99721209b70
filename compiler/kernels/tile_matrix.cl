// A tile of sums in the registers of a warp, multiplied by mma.sync, with operands read straight from global
// memory. The instruction leaves the order of terms and the names of rows and columns to us. So each work-item
// reads 16 adjacent bytes of a row or column, for two instructions, and ends up with whole vectors of sums.
const int quarter = thread % 4;
const int eighth = thread / 4 % 8;
const int warp_column = thread / 32 % ($ITEMS / 4);
const int slice = thread / (8 * $ITEMS) % $SPLIT;
const int item = warp_column * 4 + quarter;
const int band = thread / (8 * $ITEMS * $SPLIT) * 8 + eighth;

#define MMA(upper, lower, a0, a1, a2, a3, b0, b1)                                                          \
  asm("mma.sync.aligned.$INSTRUCTION.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"((upper)[0]), "+f"((upper)[1]), "+f"((lower)[0]), "+f"((lower)[1])                             \
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1))
float products[$ROWS][$VECTORS][2][2] = {{{{0}}}};

#pragma unroll 1
for (int outer = 0; outer < $OUTER_STEPS; ++outer) {
#pragma unroll $UNROLL
  for (int turn = 0; turn < $TURNS; ++turn) {
    const int wanted = (turn * $SPLIT + slice) * 4 + quarter;
    const bool present = $STEPS % (4 * $SPLIT) == 0 || wanted < $STEPS;
    const int inner = present ? wanted : $STEPS - 1;

    uint4 left[$ROWS];
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) {
      const int row = min(first_row + band * $ROWS + r, $ALL_ROWS - 1);
      $read_lhs;
      left[r] = present ? $ROUNDED(as_uint4(lhs)) : (uint4)(0);
    }
#pragma unroll
    for (int v = 0; v < $VECTORS; ++v) {
#pragma unroll
      for (int pair = 0; pair < 2; ++pair) {
        $read_rhs;
        const uint4 right = present ? $ROUNDED(as_uint4(rhs)) : (uint4)(0);
#pragma unroll
        for (int r = 0; r < $ROWS; r += 2) {
          MMA(products[r][v][pair], products[r + 1][v][pair], left[r].x, left[r + 1].x, left[r].y, left[r + 1].y,
              right.x, right.y);
          MMA(products[r][v][pair], products[r + 1][v][pair], left[r].z, left[r + 1].z, left[r].w, left[r + 1].w,
              right.z, right.w);
        }
      }
    }
  }
}
#undef MMA

#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) {
    sums[r][v] = (float4)(products[r][v][0][0], products[r][v][0][1], products[r][v][1][0], products[r][v][1][1]);
  }
}
