// What all contractions share: the work-group's place in the result, and what follows the sums. The skeleton
// in between names each work-item's `item`, `band` and `slice`, and adds that slice's terms to `sums`.
#define MULTIPLY_ADD(a, b, c) $MULTIPLY_ADD
#if $DEPTH > 1
#define SPILL_TERMS(terms, array) vstore$DEPTH(terms, 0, array)
#else
#define SPILL_TERMS(terms, array) array[0] = (terms)
#endif
const int panel = group / $PANEL_STRIDE % $PANELS;
const int first_row = group / $ROW_TILE_STRIDE % $ROW_TILES * $GROUP_ROWS;
const int batch = group / ($PANELS * $ROW_TILES);

$VECTOR sums[$ROWS][$VECTORS];
#pragma unroll
for (int r = 0; r < $ROWS; ++r) {
#pragma unroll
  for (int v = 0; v < $VECTORS; ++v) sums[r][v] = ($VECTOR)(0);
}

$sum_terms;

#pragma unroll
for (int v = 0; v < $VECTORS; ++v) {
#if $SPLIT > 1
  // The slices meet in local memory, and the whole work-group shares out the results. The spare slice keeps
  // rows in different banks.
  __local $VECTOR* const partials = (__local $VECTOR*)scratch;
  if (v > 0) barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) partials[((band * $ROWS + r) * ($SPLIT + 1) + slice) * $ITEMS + item] = sums[r][v];
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (int first = 0; first < $GROUP_ROWS * $ITEMS; first += $GROUP_SIZE) {
    const int place = (first + thread) / $ITEMS;
    const int row = first_row + place;
    const int column_vector = (panel * $VECTORS + v) * $ITEMS + thread % $ITEMS;
    if (place < $GROUP_ROWS && row < $ALL_ROWS && column_vector < $ALL_VECTORS) {
      $VECTOR total = ($VECTOR)(0);
#pragma unroll 8
      for (int s = 0; s < $SPLIT; ++s) total += partials[(place * ($SPLIT + 1) + s) * $ITEMS + thread % $ITEMS];
      $finish_vector;
    }
  }
#else
#pragma unroll
  for (int r = 0; r < $ROWS; ++r) {
    const int row = first_row + band * $ROWS + r;
    const int column_vector = (panel * $VECTORS + v) * $ITEMS + item;
    if (($ALL_ROWS % $GROUP_ROWS == 0 || row < $ALL_ROWS) &&
        ($ALL_VECTORS % ($VECTORS * $ITEMS) == 0 || column_vector < $ALL_VECTORS)) {
      const $VECTOR total = sums[r][v];
      $finish_vector;
    }
  }
#endif
}
#undef MULTIPLY_ADD
#undef SPILL_TERMS
