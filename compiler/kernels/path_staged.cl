// The work-group fetches the operands together, a chunk of K at a time. Local memory holds a ring of chunks, and the
// next are on their way from global memory while one is multiplied.
//
// K_VECTORS, STEPS, CHUNKS   the left fragments, the steps and the chunks in K
// A_PITCH                    the left fragments of one row of a chunk, and spare ones that spread rows over the banks
// RING                       the chunks in the ring: two, unless copies are asynchronous
// A_IS_COPIED, B_IS_COPIED   whether an operand travels by an asynchronous copy, and not through registers
//: loop_over_k
$read_before_loop;
#define CHUNK_STEPS ($SPLIT_K * $UNROLL)
#define A_WIDTH (CHUNK_STEPS * $A_LANES)
#define A_COUNT ($TILE_M * A_WIDTH)
#define B_WIDTH ($VECTORS * $ITEMS_N * $SUBGROUP_M)
#define B_COUNT (CHUNK_STEPS * $B_READS * B_WIDTH)
#define FETCHES(count) ((count + $GROUP_SIZE - 1) / $GROUP_SIZE)
#define FETCHES_ONE(count) (count % $GROUP_SIZE == 0 || i * $GROUP_SIZE + thread < count)
// Where fetch `i` of this work-item lies in a block whose width is a power of two.
#define DOWN(width) (i * $GROUP_SIZE / width + thread / width)
#define ACROSS(width) (i * $GROUP_SIZE % width + thread % width)

__local $B* const b_chunks = (__local $B*)scratch;
__local $A* const a_chunks = (__local $A*)(b_chunks + $RING * B_COUNT);
// mma.sync reads two rows at a time, so odd rows swap their steps in pairs, and lie in the other banks.
#define A_AT(side, row, fragment) \
  a_chunks[((side) * $TILE_M + (row)) * $A_PITCH + ((fragment) ^ ($A_LANES > 1 && CHUNK_STEPS > 1 ? ((row) & 1) * $A_LANES : 0))]
#define A_PLACE A_AT(side, DOWN(A_WIDTH), ACROSS(A_WIDTH))
#define B_PLACE b_chunks[side * B_COUNT + i * $GROUP_SIZE + thread]

#pragma unroll 1
for (int chunk = 0, side = 0; chunk < $CHUNKS + $RING - 1; ++chunk) {
  const int oldest = side == $RING - 1 ? 0 : side + 1;
  $A next_a[FETCHES(A_COUNT)];
  $B next_b[FETCHES(B_COUNT)];
  if (chunk < $CHUNKS) {
#pragma unroll
    for (int i = 0; i < FETCHES(A_COUNT); ++i) {
      const int wanted_row = first_row + DOWN(A_WIDTH) % $ITEMS_M * $ROWS + DOWN(A_WIDTH) / $ITEMS_M;
      const int row = min(wanted_row, $M - 1);
      const int wanted = chunk * A_WIDTH + ACROSS(A_WIDTH);
      const bool present = $K_VECTORS % A_WIDTH == 0 || wanted < $K_VECTORS;
      const int k_vector = present ? wanted : $K_VECTORS - 1;
      if (FETCHES_ONE(A_COUNT)) {
        $read_a;
#if $A_IS_COPIED
        // Copies pass by the first cache, so all those of the last row would queue for one line of the second.
        COPY_ASYNC(&A_PLACE, lhs, present && lhs_is_wanted && ($M % $TILE_M == 0 || wanted_row < $M));
#else
        next_a[i] = present ? a_read : ($A)(0);
#endif
      }
    }
#pragma unroll
    for (int i = 0; i < FETCHES(B_COUNT); ++i) {
      const int wanted = chunk * CHUNK_STEPS * $B_READS + DOWN(B_WIDTH);
      const bool present = $K_VECTORS % A_WIDTH == 0 || wanted / $B_READS * $A_LANES + a_lane < $K_VECTORS;
      const int b_down = present ? wanted : $STEPS * $B_READS - 1;
      const int b_across = ACROSS(B_WIDTH);
      if (FETCHES_ONE(B_COUNT)) {
        $read_b;
#if $B_IS_COPIED
        COPY_ASYNC(&B_PLACE, rhs, present && rhs_is_wanted);
#else
        next_b[i] = present ? b_read : ($B)(0);
#endif
      }
    }
  }

#if $A_IS_COPIED || $B_IS_COPIED
  END_COPIES;
#endif

  if (chunk >= $RING - 1) {
#pragma unroll
    for (int u = 0; u < $UNROLL; ++u) {
      const int step = item_k * $UNROLL + u;
      $multiply;
    }
  }

  if (chunk < $CHUNKS) {
#pragma unroll
    for (int i = 0; i < FETCHES(A_COUNT); ++i) {
      if (!$A_IS_COPIED && FETCHES_ONE(A_COUNT)) A_PLACE = next_a[i];
    }
#pragma unroll
    for (int i = 0; i < FETCHES(B_COUNT); ++i) {
      if (!$B_IS_COPIED && FETCHES_ONE(B_COUNT)) B_PLACE = next_b[i];
    }
  }
#if $A_IS_COPIED || $B_IS_COPIED
  AWAIT_COPIES_BUT($RING - 2);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  side = oldest;
}
#undef A_AT
#undef A_PLACE
#undef B_PLACE
#undef CHUNK_STEPS
#undef A_WIDTH
#undef A_COUNT
#undef B_WIDTH
#undef B_COUNT
#undef FETCHES
#undef FETCHES_ONE
#undef DOWN
#undef ACROSS
//: load_a
const $A a = A_AT(oldest, r * $ITEMS_M + item_m, step * $A_LANES + a_lane);
//: load_b
const $B b = b_chunks[oldest * B_COUNT + (step * $B_READS + d) * B_WIDTH + v * (B_WIDTH / $VECTORS) + b_lane];
