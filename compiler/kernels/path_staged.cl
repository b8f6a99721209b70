// The work-group fetches the operands together, a chunk of K at a time. Local memory holds two chunks, and the next
// is on its way from global memory while one is multiplied.
//
// K_VECTORS, STEPS, CHUNKS   the left fragments, the steps and the chunks in K
// A_PITCH                    the left fragments of one row of a chunk, and spare ones that spread rows over the banks
//: loop_over_k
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
__local $A* const a_chunks = (__local $A*)(b_chunks + 2 * B_COUNT);

#pragma unroll 1
for (int chunk = 0; chunk <= $CHUNKS; ++chunk) {
  $A next_a[FETCHES(A_COUNT)];
  $B next_b[FETCHES(B_COUNT)];
  if (chunk < $CHUNKS) {
#pragma unroll
    for (int i = 0; i < FETCHES(A_COUNT); ++i) {
      const int row = min(first_row + DOWN(A_WIDTH) % $ITEMS_M * $ROWS + DOWN(A_WIDTH) / $ITEMS_M, $M - 1);
      const int wanted = chunk * A_WIDTH + ACROSS(A_WIDTH);
      const bool present = $K_VECTORS % A_WIDTH == 0 || wanted < $K_VECTORS;
      const int k_vector = present ? wanted : $K_VECTORS - 1;
      if (FETCHES_ONE(A_COUNT)) {
        $read_a;
        next_a[i] = present ? a_read : ($A)(0);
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
        next_b[i] = present ? b_read : ($B)(0);
      }
    }
  }

  const int side = chunk % 2;
  if (chunk > 0) {
#pragma unroll
    for (int u = 0; u < $UNROLL; ++u) {
      const int step = item_k * $UNROLL + u;
      $multiply;
    }
  }

  if (chunk < $CHUNKS) {
#pragma unroll
    for (int i = 0; i < FETCHES(A_COUNT); ++i) {
      if (FETCHES_ONE(A_COUNT)) a_chunks[(side * $TILE_M + DOWN(A_WIDTH)) * $A_PITCH + ACROSS(A_WIDTH)] = next_a[i];
    }
#pragma unroll
    for (int i = 0; i < FETCHES(B_COUNT); ++i) {
      if (FETCHES_ONE(B_COUNT)) b_chunks[side * B_COUNT + i * $GROUP_SIZE + thread] = next_b[i];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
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
const $A a = a_chunks[((1 - side) * $TILE_M + r * $ITEMS_M + item_m) * $A_PITCH + step * $A_LANES + a_lane];
//: load_b
const $B b = b_chunks[(1 - side) * B_COUNT + (step * $B_READS + d) * B_WIDTH + v * (B_WIDTH / $VECTORS) + b_lane];
