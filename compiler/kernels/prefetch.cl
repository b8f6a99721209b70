// The first work-items ask for all of a tensor of weights, so that it crosses the memory's bus in one burst. Else the
// work-groups would wait for each piece of it together.
#pragma unroll 1
for (uint line = item; line < $LINES; line += items) PREFETCH_LINE((__global const char*)$WEIGHTS + line * $LINE_BYTES);
