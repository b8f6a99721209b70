// What all contractions share: the work-group's place in the result, and what follows the sums. A path_*.cl brings
// the operands, and a multiply_*.cl adds their products to `sums`.
//
// M, N            the rows and columns of the result; N_VECTORS counts vectors of WIDTH_N columns
// TILE_M          the rows of a work-group; TILES_M and TILES_N count work-groups along each axis
// STRIP_M         the tiles along M that are done for all N before the next are begun
// ROWS, VECTORS   a work-item's own rows, and its vectors of each row
// ITEMS_M, ITEMS_N, SPLIT_K   the work-items of a group along M, N and K
// SCALAR, VECTOR  the type of one sum, and of WIDTH_N
// A, B            the types of fragments: what one read brings of the left and the right operand
// B_READS         the fragments of the right operand that one step along K needs for each vector
// A_LANES         the work-items that each bring one left fragment to a step: 4 for mma.sync, else 1
// SUBGROUP_M      the work-items along M that share one instruction: 8 for mma.sync, else 1
// ROTATES         whether results are always taken from the front of their array, which then moves up. A compiler
//                 that declines to unroll a long epilogue would otherwise put the array into memory.
// GUARDS_ONLY_STORES   whether the epilogue tests `inside` itself. Without branches, the work on all results overlaps.
//: tile
const int batch = group / ($TILES_N * $TILES_M);
const int strip = group % ($TILES_N * $TILES_M) / ($STRIP_M * $TILES_N);
const int in_strip = group % ($TILES_N * $TILES_M) % ($STRIP_M * $TILES_N);
const int strip_m = $TILES_M % $STRIP_M == 0 ? $STRIP_M : min($STRIP_M, $TILES_M - strip * $STRIP_M);
const int tile_n = in_strip / strip_m;
const int first_row = (strip * $STRIP_M + in_strip % strip_m) * $TILE_M;

const int a_lane = thread % $A_LANES;
const int b_lane = thread % ($ITEMS_N * $SUBGROUP_M);
const int item_n = b_lane / ($A_LANES * $SUBGROUP_M) * $A_LANES + a_lane;
const int item_m = thread / $ITEM_M_STRIDE % ($ITEMS_M / $SUBGROUP_M) * $SUBGROUP_M + thread / $A_LANES % $SUBGROUP_M;
const int item_k = thread / $ITEM_K_STRIDE % $SPLIT_K;

#if $HAS_PROLOGUE
// Its results lie in local memory, which the emitter finds by this name.
#define group (first_row / $TILE_M)
$prologue;
#endif

$VECTOR sums[$ROWS][$VECTORS];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) sums[r][v] = ($VECTOR)(0);
}

// Where result `r` of a work-item's vector `v` lies in the tile. Partial sums are shared out anew.
#if $SPLIT_K > 1
#define RESULTS (($TILE_M * $ITEMS_N + $GROUP_SIZE - 1) / $GROUP_SIZE)
#define PLACE ((r * $GROUP_SIZE + thread) / $ITEMS_N)
#define COLUMN_VECTOR ((tile_n * $VECTORS + v) * $ITEMS_N + thread % $ITEMS_N)
#else
#define RESULTS $ROWS
#define PLACE (item_m * $ROWS + r)
#define COLUMN_VECTOR ((tile_n * $VECTORS + v) * $ITEMS_N + item_n)
#endif

$begin;
$loop_over_k;
$end;
$read_after_loop;

#if $ROTATES
#define TAKE_SUM(name) \
  const $VECTOR name = sums[0][0]; \
  for (int i = 1; i < $ROWS * $VECTORS; ++i) sums[(i - 1) % $ROWS][(i - 1) / $ROWS] = sums[i % $ROWS][i / $ROWS]
#else
#define TAKE_SUM(name) const $VECTOR name = sums[r][v]
#endif
#pragma unroll
for (int v = 0; v < $VECTORS; ++v) {
#if $SPLIT_K > 1
  // The partial sums meet in local memory, and the whole work-group shares out the results. The spare place keeps
  // rows in different banks.
  __local $VECTOR* const partials = (__local $VECTOR*)scratch;
  if (v > 0) barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    TAKE_SUM(partial);
    partials[((item_m * $ROWS + r) * ($SPLIT_K + 1) + item_k) * $ITEMS_N + item_n] = partial;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (int r = 0; r < RESULTS; ++r) {
    const int place = PLACE;
    const int row = first_row + place;
    const int column_vector = COLUMN_VECTOR;
    if (place < $TILE_M && row < $M && column_vector < $N_VECTORS) {
      $VECTOR total = ($VECTOR)(0);
#pragma unroll 8
      for (int k = 0; k < $SPLIT_K; ++k) total += partials[(place * ($SPLIT_K + 1) + k) * $ITEMS_N + thread % $ITEMS_N];
      $epilogue;
    }
  }
#else
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    const int row = first_row + PLACE;
    const int column_vector = COLUMN_VECTOR;
    TAKE_SUM(total);
    const int inside =
        ($M % $TILE_M == 0 || row < $M) && ($N_VECTORS % ($VECTORS * $ITEMS_N) == 0 || column_vector < $N_VECTORS);
    if ($GUARDS_ONLY_STORES || inside) {
      $epilogue;
    }
  }
#endif
}
#undef TAKE_SUM
#undef RESULTS
#undef PLACE
#undef COLUMN_VECTOR
#undef group
//: read_ahead
// The epilogue's loads, all at once. Else each would wait for the store before it.
$arrays_ahead;
#pragma unroll
for (int v = 0; v < $VECTORS; ++v) {
#pragma unroll
  for (int r = 0; r < RESULTS; ++r) {
    const int row = min(first_row + min(PLACE, $TILE_M - 1), $M - 1);
    const int column_vector = min(COLUMN_VECTOR, $N_VECTORS - 1);
    $loads_ahead;
  }
}
//: epilogue_by_lanes
// For rows that are no whole number of vectors long.
$SCALAR lanes[$WIDTH_N];
vstore$WIDTH_N(total, 0, lanes);
#pragma unroll 1
for (int lane = 0; lane < $WIDTH_N; ++lane) {
  const int column = column_vector * $WIDTH_N + lane;
#if $ROTATES
  const $SCALAR sum = lanes[0];
  for (int i = 1; i < $WIDTH_N; ++i) lanes[i - 1] = lanes[i];
#else
  const $SCALAR sum = lanes[lane];
#endif
  if (column < $N) {
    $scalar_epilogue;
  }
}
