// A tile of sums in registers, with operands read straight from global memory. The terms go in two loops where
// they can, so that a convolution finds and checks each tap once for all its channels.
const int item = thread % $ITEMS;
const int slice = thread / $ITEMS % $SPLIT;
const int band = thread / ($ITEMS * $SPLIT);

#pragma unroll 1
for (int outer = 0; outer < $OUTER_STEPS; ++outer) {
#pragma unroll $UNROLL
  for (int turn = 0; turn < $TURNS; ++turn) {
    // A slice that has run out of terms reads the last ones again, and they count as zero.
    const bool present = $STEPS % $SPLIT == 0 || turn * $SPLIT + slice < $STEPS;
    const int inner = present ? turn * $SPLIT + slice : $STEPS - 1;

    $SCALAR left[$ROWS][$DEPTH];
#pragma unroll
    for (int r = 0; r < $ROWS; ++r) {
      const int row = min(first_row + band * $ROWS + r, $ALL_ROWS - 1);
      $read_lhs;
      SPILL_TERMS(present ? lhs : ($TERMS)(0), left[r]);
    }
#pragma unroll
    for (int d = 0; d < $DEPTH; ++d) {
#pragma unroll
      for (int v = 0; v < $VECTORS; ++v) {
        $read_rhs;
        const $VECTOR right = present ? rhs : ($VECTOR)(0);
#pragma unroll
        for (int r = 0; r < $ROWS; ++r) sums[r][v] = MULTIPLY_ADD(($VECTOR)(left[r][d]), right, sums[r][v]);
      }
    }
  }
}
