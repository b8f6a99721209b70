// Copies a matrix of weights into the order in which a contraction reads it, with zeros around it. Each digit of
// a place in the copy moves along the columns or the terms. All sizes are arguments, so one build serves all.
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
    $PACKED[place] = inside ? $SOURCE[$START + column * $COLUMN_STRIDE + term * $TERM_STRIDE] : 0;
  }
}
