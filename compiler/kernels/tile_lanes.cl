// Finishes a vector of sums lane by lane, for rows that are no whole number of vectors long.
$SCALAR lanes[$WIDTH];
vstore$WIDTH(total, 0, lanes);
#pragma unroll 1
for (int lane = 0; lane < $WIDTH; ++lane) {
  const int column = column_vector * $WIDTH + lane;
  const $SCALAR sum = lanes[lane];
  if (column < $ALL_COLUMNS) {
    $finish;
  }
}
