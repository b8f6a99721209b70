// Copies matrices of weights into the order in which a contraction reads them, with zeros around each. Each axis
// of the copy moves along N or K, and what is left of a place counts the matrices. Each of those three positions
// then runs over axes of the source. All sizes are arguments, so one build serves all.
//
// REPEATS                       the places that a work-item copies
// WINDOW_START, WINDOW_LENGTH   the elements of the source that this launch has
for (int repeat = 0; repeat < $REPEATS; ++repeat) {
  const uint place = (group * $REPEATS + repeat) * $GROUP_SIZE + thread;
  if (place < $PLACES) {
    uint matrix = place;
    uint n = 0;
    uint k = 0;
#define PACKED_AXIS(extent, n_stride, k_stride) \
  n += matrix % extent * n_stride;              \
  k += matrix % extent * k_stride;              \
  matrix /= extent;
    $packed_axes;
#undef PACKED_AXIS
    const bool inside = n < $N && k < $K;
    uint source = $START;
#define SOURCE_AXIS(position, extent, stride) \
  source += position % extent * stride;       \
  position /= extent;
    $source_axes;
#undef SOURCE_AXIS
    source -= $WINDOW_START;
    if (!inside || source < $WINDOW_LENGTH) $PACKED[place] = inside ? $SOURCE[source] : 0;
  }
}
