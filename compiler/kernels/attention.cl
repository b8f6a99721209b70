// Attention with an online softmax: the scores of a block of keys at a time, with the sums so far scaled down
// whenever a row's greatest score rises. attention_fma.cl or attention_mma.cl leaves normalized partial results in
// local memory, and this adds them up.
//
// M, KEYS, D, N   the queries, the keys, the terms of a score, and the columns of a value
// TILE_M          the queries of a work-group; TILES_M counts the work-groups of a batch
// SPLIT_K         the partial results of a row, each over other keys
// WIDTH_N         the columns in a vector of results, of type VECTOR
// RESULT_PITCH    the floats from one row of results to the next, which spreads them over the banks
// ZERO_FOR_NAN    whether a row without a finite softmax is zero
const int first_row = group % $TILES_M * $TILE_M;
const int batch = group / $TILES_M;
__local float* const results = (__local float*)scratch;
#define RESULT(part, place, column) results[((part) * $TILE_M + (place)) * $RESULT_PITCH + (column)]
#define NORMALIZED(sum, total, factor) ($ZERO_FOR_NAN == 0 ? (sum) * (factor) : (total) > 0.0f ? (sum) * (factor) : 0.0f)
// While all scores are minus infinity, any finite number serves as their peak.
#define FINITE(peak) fmax(peak, -FLT_MAX)
#if $GROUP_SIZE > 1
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SYNC
#endif
$read_gain;

$loop_over_keys;

SYNC;
#pragma unroll 1
for (int i = thread; i < $TILE_M * ($N / $WIDTH_N); i += $GROUP_SIZE) {
  const int place = i / ($N / $WIDTH_N);
  const int column_vector = i % ($N / $WIDTH_N);
  const int row = first_row + place;
  if (row < $M) {
    $VECTOR total = ($VECTOR)(0);
    for (int part = 0; part < $SPLIT_K; ++part) {
#if $RESULT_PITCH % $WIDTH_N == 0
      total += ((__local $VECTOR*)&RESULT(part, place, 0))[column_vector];
#else
      total += vload$WIDTH_N(column_vector, &RESULT(part, place, 0));
#endif
    }
    $epilogue;
  }
}
#undef RESULT
#undef NORMALIZED
#undef FINITE
#undef SYNC
