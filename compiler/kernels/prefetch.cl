// The first ITEMS work-items ask for all of a tensor of weights, so that it crosses the memory's bus in one burst.
// Else the work-groups would wait for each piece of it together.
#pragma unroll 1
for (uint line = group * $GROUP_SIZE + thread; group * $GROUP_SIZE < $ITEMS && line < $LINES; line += $ITEMS) {
  PREFETCH_LINE((__global const char*)$WEIGHTS + line * $LINE_BYTES);
}
