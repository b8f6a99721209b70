// Independent points: elementwise arithmetic, data movement and unrolled windows.
//
// UNITS     the vectors, or tiles of them, in the stage
// REPEATS   the units of one work-item
for (int repeat = 0; repeat < $REPEATS; ++repeat) {
  const int unit = (group * $REPEATS + repeat) * $GROUP_SIZE + thread;
  if (unit < $UNITS) {
    $compute_and_store;
  }
}
