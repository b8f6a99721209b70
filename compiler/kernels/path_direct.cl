// Operands go from global memory straight to registers. K is walked in two loops where it can be, so that a
// convolution finds and checks each tap once for all its channels.
//
// OUTER_STEPS   the runs of K, such as a window's taps
// K_VECTORS     the left fragments in one run
// STEPS         a work-item's steps in one run
//: loop_over_k
$read_before_loop;
#pragma unroll 1
for (int outer = 0; outer < (int)$OUTER_STEPS; ++outer) {
  $hoisted_b;
  $hoisted_arrays;
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    const int row = min(first_row + item_m * $ROWS + r, $M - 1);
    $hoisted_a;
  }
#pragma unroll $UNROLL
  for (int step = 0; step < (int)$STEPS; ++step) {
    // A work-item that has run out of terms reads the last ones again, and they count as zero.
    const int wanted = (step * $SPLIT_K + item_k) * $A_LANES + a_lane;
    const bool present = $K_VECTORS % ($SPLIT_K * $A_LANES) == 0 || wanted < $K_VECTORS;
    const int k_vector = present ? wanted : $K_VECTORS - 1;
    $multiply;
  }
}
//: load_a
const int row = min(first_row + item_m * $ROWS + r, $M - 1);
$read_a;
const $A a = present ? a_read : ($A)(0);
//: load_b
$read_b;
const $B b = present ? b_read : ($B)(0);
