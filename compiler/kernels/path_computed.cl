// For a left operand that is costly to read: a depthwise window in front of a pointwise convolution, a gate, or the
// scattered taps of a thin input. The work-group computes its rows once, whole, into local memory, padded with
// zeros to whole steps of four terms. The right operand comes straight from global memory.
//
// K_VECTORS   the vectors of WIDTH_K terms, of type TERMS, in a row
// STEPS       a work-item's steps
//: loop_over_k
$read_before_loop;
#define FILLS ($STEPS * $SPLIT_K * 4 / $WIDTH_K)
// The spare fragment puts neighbouring rows into different banks.
#define PITCH ($STEPS * $SPLIT_K + 1)

#pragma unroll $FILL_UNROLL
for (int first = 0; first < $TILE_M * FILLS; first += $GROUP_SIZE) {
  const int place = (first + thread) / FILLS;
  const int wanted = (first + thread) % FILLS;
  const int row = min(first_row + place % $ITEMS_M * $ROWS + place / $ITEMS_M, $M - 1);
  const bool present = FILLS == $K_VECTORS || wanted < $K_VECTORS;
  const int k_vector = present ? wanted : $K_VECTORS - 1;
  if ($TILE_M * FILLS % $GROUP_SIZE == 0 || place < $TILE_M) {
    $read_a;
    ((__local $TERMS*)scratch)[place * (PITCH * 4 / $WIDTH_K) + wanted] = present ? a_read : ($TERMS)(0);
  }
}
barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll $UNROLL
for (int step = 0; step < $STEPS; ++step) {
  $multiply;
}
#if $SPLIT_K > 1
barrier(CLK_LOCAL_MEM_FENCE);
#endif
#undef FILLS
#undef PITCH
//: load_a
const $A a = ((__local $A*)scratch)[(r * $ITEMS_M + item_m) * PITCH + step * $SPLIT_K + item_k];
//: load_b
$read_b;
const bool present = FILLS == $K_VECTORS || (step * $SPLIT_K + item_k) * 4 + d < $K_VECTORS * $WIDTH_K;
const $B b = present ? b_read : ($B)(0);
