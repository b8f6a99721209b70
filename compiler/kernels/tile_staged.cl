// A tile of sums in registers, with operands that the work-group fetches together, a chunk of terms at a time.
// Local memory holds two chunks, and the next is on its way from global memory while one is multiplied.
#define CHUNK_STEPS ($SPLIT * $UNROLL)
#define GROUP_VECTORS ($ITEMS * $VECTORS)
#define LEFT_COUNT ($GROUP_ROWS * CHUNK_STEPS)
#define RIGHT_COUNT (CHUNK_STEPS * $DEPTH * GROUP_VECTORS)
#define LEFT_FETCHES ((LEFT_COUNT + $GROUP_SIZE - 1) / $GROUP_SIZE)
#define RIGHT_FETCHES ((RIGHT_COUNT + $GROUP_SIZE - 1) / $GROUP_SIZE)
// The spare step puts neighbouring bands into different banks.
#define LEFT_PITCH (CHUNK_STEPS + 1)

const int item = thread % $ITEMS;
const int band = thread / $ITEMS % $BANDS;
const int slice = thread / ($ITEMS * $BANDS);
__local $VECTOR* const rights = (__local $VECTOR*)scratch;
__local $TERMS* const lefts = (__local $TERMS*)(rights + 2 * RIGHT_COUNT);

#pragma unroll 1
for (int chunk = 0; chunk <= $CHUNKS; ++chunk) {
  $TERMS next_left[LEFT_FETCHES];
  $VECTOR next_right[RIGHT_FETCHES];
  if (chunk < $CHUNKS) {
#pragma unroll
    for (int i = 0; i < LEFT_FETCHES; ++i) {
      const int place = i * ($GROUP_SIZE / CHUNK_STEPS) + thread / CHUNK_STEPS;
      const int row = min(first_row + place % $BANDS * $ROWS + place / $BANDS, $ALL_ROWS - 1);
      const int wanted = chunk * CHUNK_STEPS + thread % CHUNK_STEPS;
      const bool present = $STEPS % CHUNK_STEPS == 0 || wanted < $STEPS;
      const int inner = present ? wanted : $STEPS - 1;
      if (LEFT_COUNT % $GROUP_SIZE == 0 || place < $GROUP_ROWS) {
        $read_lhs;
        next_left[i] = present ? lhs : ($TERMS)(0);
      }
    }
#pragma unroll
    for (int i = 0; i < RIGHT_FETCHES; ++i) {
      const int place = i * ($GROUP_SIZE / GROUP_VECTORS) + thread / GROUP_VECTORS;
      const int across = thread % GROUP_VECTORS;
      const int wanted = chunk * CHUNK_STEPS * $DEPTH + place;
      const bool present = $STEPS % CHUNK_STEPS == 0 || wanted < $STEPS * $DEPTH;
      const int term = present ? wanted : $STEPS * $DEPTH - 1;
      if (RIGHT_COUNT % $GROUP_SIZE == 0 || place < CHUNK_STEPS * $DEPTH) {
        $read_rhs;
        next_right[i] = present ? rhs : ($VECTOR)(0);
      }
    }
  }

  const int side = chunk % 2;
  if (chunk > 0) {
#pragma unroll
    for (int u = 0; u < $UNROLL; ++u) {
      const int at = slice * $UNROLL + u;
      $SCALAR left[$ROWS][$DEPTH];
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) {
        SPILL_TERMS(lefts[((1 - side) * $GROUP_ROWS + r * $BANDS + band) * LEFT_PITCH + at], left[r]);
      }
#pragma unroll
      for (int d = 0; d < $DEPTH; ++d) {
#pragma unroll
        for (int v = 0; v < $VECTORS; ++v) {
          const $VECTOR right = rights[(1 - side) * RIGHT_COUNT + ((at * $DEPTH + d) * $VECTORS + v) * $ITEMS + item];
#pragma unroll
          for (int r = 0; r < $ROWS; ++r) sums[r][v] = MULTIPLY_ADD(($VECTOR)(left[r][d]), right, sums[r][v]);
        }
      }
    }
  }

  if (chunk < $CHUNKS) {
#pragma unroll
    for (int i = 0; i < LEFT_FETCHES; ++i) {
      const int place = i * ($GROUP_SIZE / CHUNK_STEPS) + thread / CHUNK_STEPS;
      if (LEFT_COUNT % $GROUP_SIZE == 0 || place < $GROUP_ROWS) {
        lefts[(side * $GROUP_ROWS + place) * LEFT_PITCH + thread % CHUNK_STEPS] = next_left[i];
      }
    }
#pragma unroll
    for (int i = 0; i < RIGHT_FETCHES; ++i) {
      if (RIGHT_COUNT % $GROUP_SIZE == 0 || i * $GROUP_SIZE + thread < RIGHT_COUNT) {
        rights[side * RIGHT_COUNT + i * $GROUP_SIZE + thread] = next_right[i];
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
#undef CHUNK_STEPS
#undef GROUP_VECTORS
#undef LEFT_COUNT
#undef RIGHT_COUNT
#undef LEFT_FETCHES
#undef RIGHT_FETCHES
#undef LEFT_PITCH
