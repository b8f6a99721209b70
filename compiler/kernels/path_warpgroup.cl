// For multiply_wgmma.cl, which reads both operands in local memory. They pass through a ring of chunks, each of UNROLL
// panels of 64 terms. A panel has a line for each of the tile's rows, and then one for each of its columns.
//
// K_VECTORS, STEPS, CHUNKS   the fragments, the panels and the chunks in K
// RING                       the chunks in the ring
// A_IS_COPIED, B_IS_COPIED   whether an operand travels by an asynchronous copy, and not through registers
//: loop_over_k
#define TILE_N (16 * $VECTORS)
#define PANEL(side, panel) (((side) * $UNROLL + (panel)) * ($TILE_M + TILE_N) * 8)
// A long ring can spare a chunk for products that are still under way.
#define LAG ($RING > 3 ? 1 : 0)
#define AHEAD ($RING - 1 - LAG)
__local uint4* const fragments = (__local uint4*)scratch;

#pragma unroll 1
for (int chunk = 0, side = 0; chunk < AHEAD; side = ++chunk) {
  $fetch;
}
$read_before_loop;
#pragma unroll 1
for (int chunk = AHEAD, side = AHEAD, oldest = 0; chunk < $CHUNKS + AHEAD; ++chunk) {
  AWAIT_COPIES_BUT(AHEAD - 1);
  PUBLISH_PANELS;
  barrier(CLK_LOCAL_MEM_FENCE);
  $multiply;
  $fetch;
  AWAIT_PRODUCTS_BUT(LAG);
  side = side == $RING - 1 ? 0 : side + 1;
  oldest = oldest == $RING - 1 ? 0 : oldest + 1;
}
AWAIT_PRODUCTS_BUT(0);
#undef TILE_N
#undef PANEL
#undef LAG
#undef AHEAD
//: fetch
if (chunk < $CHUNKS) {
#pragma unroll
  for (int panel = 0; panel < $UNROLL; ++panel) {
    const int fragment = thread % 8u;
    const int wanted = (chunk * $UNROLL + panel) * 8 + fragment;
    const bool present = $K_VECTORS % (8 * $UNROLL) == 0 || wanted < $K_VECTORS;
    const int k_vector = present ? wanted : $K_VECTORS - 1;
    const int b_down = present ? chunk * $UNROLL + panel : $STEPS - 1;
#pragma unroll
    for (uint first = 0; first < $TILE_M; first += $GROUP_SIZE / 8) {
      const int wanted_row = first_row + first + HELD_BY(thread / 8u);
      const int row = min(wanted_row, $M - 1);
      __local uint4* const place = fragments + PANEL(side, panel) + first * 8 + IN_PANEL(thread / 8u, fragment);
      $read_a;
#if $A_IS_COPIED
      COPY_ASYNC(place, lhs, present && lhs_is_wanted && ($M % $TILE_M == 0 || wanted_row < $M));
#else
      *place = present ? a_read : (uint4)(0);
#endif
    }
#pragma unroll
    for (uint first = 0; first < TILE_N; first += $GROUP_SIZE / 8) {
      const int b_line = first + thread / 8u;
      __local uint4* const place = fragments + PANEL(side, panel) + ($TILE_M + first) * 8 + IN_PANEL(thread / 8u, fragment);
      if (TILE_N % ($GROUP_SIZE / 8) == 0 || b_line < TILE_N) {
        $read_b;
#if $B_IS_COPIED
        COPY_ASYNC(place, rhs, present && rhs_is_wanted);
#else
        *place = present ? b_read : (uint4)(0);
#endif
      }
    }
  }
}
END_COPIES;
