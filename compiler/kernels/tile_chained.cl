// For a left operand that is dear to read: a depthwise window in front of a pointwise convolution, a gate, or the
// scattered taps of a thin input. The work-group computes its rows once, whole, into local memory, padded with
// zeros to whole turns of four terms a slice. Then it goes on as tile_registers.cl does.
#define FILLS ($TURNS * $SPLIT * 4 / $DEPTH)
// The spare step puts neighbouring bands into different banks.
#define PITCH ($TURNS * $SPLIT + 1)

#pragma unroll $FILL_UNROLL
for (int first = 0; first < $GROUP_ROWS * FILLS; first += $GROUP_SIZE) {
  const int place = (first + thread) / FILLS;
  const int wanted = (first + thread) % FILLS;
  const int row = min(first_row + place % $BANDS * $ROWS + place / $BANDS, $ALL_ROWS - 1);
  const bool present = FILLS == $STEPS || wanted < $STEPS;
  const int inner = present ? wanted : $STEPS - 1;
  if ($GROUP_ROWS * FILLS % $GROUP_SIZE == 0 || place < $GROUP_ROWS) {
    $read_lhs;
    ((__local $TERMS*)scratch)[place * (PITCH * 4 / $DEPTH) + wanted] = present ? lhs : ($TERMS)(0);
  }
}
barrier(CLK_LOCAL_MEM_FENCE);

const int item = thread % $ITEMS;
const int slice = thread / $ITEMS % $SPLIT;
const int band = thread / ($ITEMS * $SPLIT);
#pragma unroll $UNROLL
for (int turn = 0; turn < $TURNS; ++turn) {
  $SCALAR left[$ROWS][4];
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    vstore4(((__local $FOUR_TERMS*)scratch)[(r * $BANDS + band) * PITCH + turn * $SPLIT + slice], 0, left[r]);
  }
#pragma unroll
  for (int d = 0; d < 4; ++d) {
    const bool present = FILLS == $STEPS || (turn * $SPLIT + slice) * 4 + d < $STEPS * $DEPTH;
#pragma unroll
    for (int v = 0; v < $VECTORS; ++v) {
      $read_rhs;
      const $VECTOR right = present ? rhs : ($VECTOR)(0);
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) sums[r][v] = MULTIPLY_ADD(($VECTOR)(left[r][d]), right, sums[r][v]);
    }
  }
}
#if $SPLIT > 1
barrier(CLK_LOCAL_MEM_FENCE);
#endif
#undef FILLS
#undef PITCH
