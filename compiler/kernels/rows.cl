// One stage over the rows that this work-group owns. A team of work-items computes each unit of results, and
// its members share the reduction.
{
  const int member = thread / $MEMBER_STRIDE % $MEMBERS;
  const int team = thread / $TEAM_STRIDE % $TEAMS;
  for (int first = 0; first < $UNITS_PER_GROUP; first += $TEAMS) {
    const int unit = group * $UNITS_PER_GROUP + first + team;
    const bool active = first + team < $UNITS_PER_GROUP && unit < $UNITS;
#if $REDUCES
#define COMBINE(a, b) ($COMBINE)
    $PARTIAL partial = ($PARTIAL)($IDENTITY);
    if (active) {
#pragma unroll $UNROLL
      for (int tap = member; tap < $TAPS; tap += $MEMBERS) {
        $accumulate;
      }
    }
#if $TAP_WIDTH > 1
    $SUM lanes[$TAP_WIDTH];
    vstore$TAP_WIDTH(partial, 0, lanes);
    $SUM sum = lanes[0];
    for (int lane = 1; lane < $TAP_WIDTH; ++lane) sum = COMBINE(sum, lanes[lane]);
#else
    $SUM sum = partial;
#endif

#if $MEMBERS > 1
    // Each level reads only the half that the one before wrote, and the last is followed by a barrier too.
    __local $SUM* const sums = (__local $SUM*)scratch;
    sums[thread] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = $MEMBERS / 2; reach > 0; reach /= 2) {
      if (member < reach) {
        sum = COMBINE(sum, sums[thread + reach * $MEMBER_STRIDE]);
        sums[thread] = sum;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
#undef COMBINE
#endif
    if (active && member == 0) {
      $finish;
    }
  }
}
