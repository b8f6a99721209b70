// Attention in ordinary arithmetic. The lanes of a vector are queries, so the softmax needs nothing across lanes.
// The work-items that share queries each score other keys of a block, and then each sum other columns.
//
// WIDTH_M, QUERIES   the queries in a vector, and its type
// ROWS, OWN_KEYS     a work-item's vectors of queries, and its keys of a block
// ITEMS_M, ITEMS_K   the work-items along the queries, and those that share some; ITEMS_N of them cover the columns
// STAGED             whether keys and values go through local memory, in vectors of WIDTH_D, of type FETCHED
// READ               the elements of a key or value that a work-item then takes at once, of type TERMS
// VECTORS            its reads of a value; it has AT_ONCE of them in registers together
#define BLOCK ($ITEMS_K * $OWN_KEYS)
#define VECTOR_OF(r) ((r) * $ITEMS_M + item_m)
#if $READ > 1
#define SPILL(terms, array) vstore$READ(terms, 0, array)
#else
#define SPILL(terms, array) array[0] = (terms)
#endif
// Always from the front, so that the array stays in registers even if the loop is not unrolled.
#define TAKE_DOT(name) \
  const $QUERIES name = dots[r][0]; \
  for (int i = 1; i < $OWN_KEYS; ++i) dots[r][i - 1] = dots[r][i]
const int item_k = thread % $ITEMS_K;
const int item_m = thread / $ITEMS_K % $ITEMS_M;
// Odd pitches keep rows in different banks.
__local float* const staged = (__local float*)scratch;
__local $QUERIES* const queries = (__local $QUERIES*)(staged + $STAGED_FLOATS);
__local $QUERIES* const weights = queries + $ROWS * $ITEMS_M * ($D + 1);
__local $QUERIES* const shared = weights + $ROWS * $ITEMS_M * (BLOCK + 1);

for (int i = thread; i < $ROWS * $ITEMS_M * $D; i += $GROUP_SIZE) {
  const int row_vector = min(first_row / $WIDTH_M + i / $D, ($M - 1) / $WIDTH_M);
  const int d = i % $D;
  $read_query;
  queries[i / $D * ($D + 1) + d] = query;
}

$QUERIES peaks[$ROWS], totals[$ROWS], sums[$VECTORS][$READ][$ROWS];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  peaks[r] = ($QUERIES)(-INFINITY);
  totals[r] = ($QUERIES)(0);
  for (int c = 0; c < $VECTORS * $READ; ++c) sums[c / $READ][c % $READ][r] = ($QUERIES)(0);
}

#pragma unroll 1
for (int first_key = 0; first_key < $KEYS; first_key += BLOCK) {
#if $STAGED
#pragma unroll $FETCH_UNROLL
  for (int i = thread; i < BLOCK * ($D / $WIDTH_D); i += $GROUP_SIZE) {
    const int key = min(first_key + i / ($D / $WIDTH_D), $KEYS - 1);
    const int d_vector = i % ($D / $WIDTH_D);
    $read_key;
    ((__local $FETCHED*)(staged + i / ($D / $WIDTH_D) * $STAGED_PITCH))[d_vector] = key_terms;
  }
#endif
  SYNC;

  $QUERIES dots[$ROWS][$OWN_KEYS];
#pragma unroll
  for (int i = 0; i < $ROWS * $OWN_KEYS; ++i) dots[i / $OWN_KEYS][i % $OWN_KEYS] = ($QUERIES)(0);
#pragma unroll $UNROLL
  for (int d_vector = 0; d_vector < $D / $READ; ++d_vector) {
    float terms[$OWN_KEYS][$READ];
#pragma unroll
    for (int j = 0; j < $OWN_KEYS; ++j) {
#if $STAGED
      const $TERMS key_terms = ((__local $TERMS*)(staged + (j * $ITEMS_K + item_k) * $STAGED_PITCH))[d_vector];
#else
      const int key = min(first_key + j * $ITEMS_K + item_k, $KEYS - 1);
      $read_key;
#endif
      SPILL(key_terms, terms[j]);
    }
#pragma unroll
    for (int e = 0; e < $READ; ++e) {
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) {
        const $QUERIES query = queries[VECTOR_OF(r) * ($D + 1) + d_vector * $READ + e];
#pragma unroll
        for (int j = 0; j < $OWN_KEYS; ++j) dots[r][j] = $MULTIPLY_ADD(query, ($QUERIES)(terms[j][e]), dots[r][j]);
      }
    }
  }

#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    const int row_vector = min(first_row / $WIDTH_M + VECTOR_OF(r), ($M - 1) / $WIDTH_M);
    $QUERIES peak = peaks[r];
#pragma unroll
    for (int j = 0; j < $OWN_KEYS; ++j) {
      const int wanted = first_key + j * $ITEMS_K + item_k;
      const int key = min(wanted, $KEYS - 1);
      TAKE_DOT(product);
      $read_score;
      const $QUERIES kept = $KEYS % BLOCK == 0 || wanted < $KEYS ? score : ($QUERIES)(-INFINITY);
      dots[r][$OWN_KEYS - 1] = kept;
      peak = peak < kept ? kept : peak;
    }
    shared[VECTOR_OF(r) * ($ITEMS_K + 1) + item_k] = peak;
  }
  SYNC;

#if $STAGED
#pragma unroll $FETCH_UNROLL
  for (int i = thread; i < BLOCK * ($N / $WIDTH_D); i += $GROUP_SIZE) {
    const int key = min(first_key + i / ($N / $WIDTH_D), $KEYS - 1);
    const int n_vector = i % ($N / $WIDTH_D);
    $read_value;
    ((__local $FETCHED*)(staged + i / ($N / $WIDTH_D) * $STAGED_PITCH))[n_vector] = value;
  }
#endif
  $QUERIES shrinkages[$ROWS];
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    $QUERIES peak = peaks[r];
#pragma unroll $UNROLL
    for (int i = 0; i < $ITEMS_K; ++i) {
      const $QUERIES other = shared[VECTOR_OF(r) * ($ITEMS_K + 1) + i];
      peak = peak < other ? other : peak;
    }
    shrinkages[r] = exp((peaks[r] - FINITE(peak)) * gain);
    peaks[r] = peak;
    totals[r] *= shrinkages[r];
#pragma unroll
    for (int j = 0; j < $OWN_KEYS; ++j) {
      TAKE_DOT(score);
      const $QUERIES weight = exp((score - FINITE(peak)) * gain);
      weights[VECTOR_OF(r) * (BLOCK + 1) + j * $ITEMS_K + item_k] = weight;
      totals[r] += weight;
    }
  }
  SYNC;

  const int keys = $KEYS % BLOCK == 0 ? BLOCK : min(BLOCK, $KEYS - first_key);
#if $AT_ONCE < $VECTORS
#pragma unroll 1
#endif
  for (int first = 0; first < $VECTORS; first += $AT_ONCE) {
    $QUERIES held[$AT_ONCE * $READ][$ROWS];
#pragma unroll
    for (int c = 0; c < $AT_ONCE * $READ; ++c) {
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) held[c][r] = sums[first + c / $READ][c % $READ][r] * shrinkages[r];
    }
#pragma unroll $UNROLL
    for (int j = item_k / $ITEMS_N; j < keys; j += $SPLIT_K) {
#pragma unroll
      for (int v = 0; v < $AT_ONCE; ++v) {
        const int wanted = (first + v) * $ITEMS_N + item_k % $ITEMS_N;
        const int n_vector = $VECTORS * $ITEMS_N == $N / $READ ? wanted : min(wanted, $N / $READ - 1);
#if $STAGED
        const $TERMS value = ((__local $TERMS*)(staged + j * $STAGED_PITCH))[n_vector];
#else
        const int key = first_key + j;
        $read_value;
#endif
        float terms[$READ];
        SPILL(value, terms);
#pragma unroll
        for (int r = 0; r < $ROWS; ++r) {
          const $QUERIES weight = weights[VECTOR_OF(r) * (BLOCK + 1) + j];
#pragma unroll
          for (int e = 0; e < $READ; ++e) {
            held[v * $READ + e][r] = $MULTIPLY_ADD(weight, ($QUERIES)(terms[e]), held[v * $READ + e][r]);
          }
        }
      }
    }
#pragma unroll
    for (int c = 0; c < $AT_ONCE * $READ; ++c) {
#pragma unroll
      for (int r = 0; r < $ROWS; ++r) sums[first + c / $READ][c % $READ][r] = held[c][r];
    }
  }
#if $STAGED
  SYNC;
#endif
}

#pragma unroll
for (int r = 0; r < $ROWS; ++r) shared[VECTOR_OF(r) * ($ITEMS_K + 1) + item_k] = totals[r];
SYNC;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  totals[r] = ($QUERIES)(0);
  for (int i = 0; i < $ITEMS_K; ++i) totals[r] += shared[VECTOR_OF(r) * ($ITEMS_K + 1) + i];
}
SYNC;
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
  const $QUERIES factor = 1.0f / totals[r];
#if $AT_ONCE == $VECTORS
#pragma unroll
#endif
  for (int c = 0; c < $VECTORS * $READ; ++c) {
    const int column = (c / $READ * $ITEMS_N + item_k % $ITEMS_N) * $READ + c % $READ;
    const $QUERIES result = NORMALIZED(sums[c / $READ][c % $READ][r], totals[r], factor);
    float lanes[$WIDTH_M];
#if $WIDTH_M > 1
    vstore$WIDTH_M(result, 0, lanes);
#else
    lanes[0] = result;
#endif
#pragma unroll
    for (int lane = 0; lane < $WIDTH_M; ++lane) {
      if (column < $N) RESULT(item_k / $ITEMS_N, VECTOR_OF(r) * $WIDTH_M + lane, column) = lanes[lane];
    }
  }
}
#undef BLOCK
#undef VECTOR_OF
#undef SPILL
#undef TAKE_DOT
