// Independent points: elementwise arithmetic, data movement and unrolled windows.
for (int repeat = 0; repeat < $REPEATS; ++repeat) {
  const int unit = (group * $REPEATS + repeat) * $GROUP_SIZE + thread;
  if (unit < $UNITS) {
    $compute_and_store;
  }
}
