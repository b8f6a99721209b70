// The updates of one work-item, in order, since they may hit one element.
#pragma unroll 1
for (int update = 0; update < $UPDATES; ++update) {
  $update;
}
