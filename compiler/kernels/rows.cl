// One stage over the rows that this work-group owns. A unit is one vector of results.
//
// UNITS, UNITS_PER_GROUP    of the stage, and of each work-group
// UNITS_AT_ONCE             the units that a work-group has in hand; their work-items lie UNIT_STRIDE apart
// SPLIT_K                   the work-items that share one unit's reduction; they lie SPLIT_STRIDE apart
// TAPS                      the reduction's length, in vectors of TAP_WIDTH; a run needs LIVE_TAPS of them
// BLOCK                     the taps that are summed by themselves first, which keeps a long float sum accurate
// PASSES_UNROLLED           above 1, the epilogue guards only its stores, so that the loads of all passes overlap
// SHUFFLES                  whether subgroups shuffle; they have at least LEAST_SUBGROUP_SIZE work-items
// SHUFFLED_SUM              the sum of the work-item that is `level` sharers away
// PARTIAL, SUM              the types of a work-item's running result, and of the unit's
{
  const int item_k = (uint)thread / $SPLIT_STRIDE % $SPLIT_K;
  const int slot = (uint)thread / $UNIT_STRIDE % $UNITS_AT_ONCE;
#if $PASSES_UNROLLED > 1
#pragma unroll
#endif
  for (int first = 0; first < $UNITS_PER_GROUP; first += $UNITS_AT_ONCE) {
    const int wanted = group * $UNITS_PER_GROUP + first + slot;
    const int active = first + slot < $UNITS_PER_GROUP && wanted < $UNITS;
    const int unit = $PASSES_UNROLLED > 1 && !active ? group * $UNITS_PER_GROUP : wanted;
#if $REDUCES
#define COMBINE(a, b) ($COMBINE)
    $PARTIAL partial = ($PARTIAL)($IDENTITY);
    if (active) {
#if $BLOCK >= $TAPS
#pragma unroll $UNROLL
      for (int tap = item_k; tap < $LIVE_TAPS; tap += $SPLIT_K) {
        $accumulate;
      }
#else
      for (int block = 0; block < $LIVE_TAPS; block += $BLOCK) {
        const $PARTIAL earlier = partial;
        partial = ($PARTIAL)($IDENTITY);
#pragma unroll $UNROLL
        for (int tap = block + item_k; tap < min(block + $BLOCK, $LIVE_TAPS); tap += $SPLIT_K) {
          $accumulate;
        }
        partial = COMBINE(earlier, partial);
      }
#endif
    }
#if $TAP_WIDTH > 1
    $SUM lanes[$TAP_WIDTH];
    vstore$TAP_WIDTH(partial, 0, lanes);
    $SUM sum = lanes[0];
    for (int lane = 1; lane < $TAP_WIDTH; ++lane) sum = COMBINE(sum, lanes[lane]);
#else
    $SUM sum = partial;
#endif

#if $SPLIT_K > 1
    // The work-items of a subgroup first share their results by shuffles, which need no barrier.
    int step = 1;
#if $SHUFFLES
#pragma unroll
    for (int level = 1; level < $SPLIT_K; level *= 2) {
      if (level * $SPLIT_STRIDE < SUBGROUP_SIZE) {
        const $SUM other = $SHUFFLED_SUM;
        sum = COMBINE(sum, other);
        step = level * 2;
      }
    }
#endif
#if $SPLIT_K * $SPLIT_STRIDE > $LEAST_SUBGROUP_SIZE
    // Each level reads only what the one before wrote, and the last is followed by a barrier too.
    __local $SUM* const sums = (__local $SUM*)scratch;
    sums[thread] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
#if $SHUFFLES
    if (item_k == 0) {
      for (int k = step; k < $SPLIT_K; k += step) sum = COMBINE(sum, sums[thread + k * $SPLIT_STRIDE]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    for (int reach = $SPLIT_K / 2; reach > 0; reach /= 2) {
      if (item_k < reach) {
        sum = COMBINE(sum, sums[thread + reach * $SPLIT_STRIDE]);
        sums[thread] = sum;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
#endif
#endif
#undef COMBINE
#endif
    if ($PASSES_UNROLLED > 1 || (active && item_k == 0)) {
      $epilogue;
    }
  }
}
