// Copies matrices of weights into the order in which a contraction reads them, with zeros around each. Each digit
// of a place in the copy moves along the columns or the terms, and what is left counts the matrices. All sizes are
// arguments, so one build serves all.
for (int repeat = 0; repeat < $REPEATS; ++repeat) {
  const uint place = (group * $REPEATS + repeat) * $GROUP_SIZE + thread;
  if (place < $PLACES) {
    uint rest = place;
    uint column = 0;
    uint term = 0;
#define DIGIT(extent, column_weight, term_weight) \
  column += rest % extent * column_weight;        \
  term += rest % extent * term_weight;            \
  rest /= extent;
    $digits;
#undef DIGIT
    const bool inside = column < $COLUMNS && term < $TERMS;
    const uint source = $START + rest * $BATCH_STRIDE + column * $COLUMN_STRIDE + term * $TERM_STRIDE;
    $PACKED[place] = inside ? $SOURCE[source] : 0;
  }
}
