// Multiplies halves with Hopper's wgmma. A warpgroup of 128 work-items makes 64 rows of the tile, and each work-item
// ends up with the sums that it would have from multiply_mma.cl. The products go on until they are awaited.
//: begin
float products[2][$VECTORS * 4] = {{0}};
//: encode_a
const uint4 a_read = as_uint4(lhs);
//: encode_b
const uint4 b_read = as_uint4(rhs);
//: multiply
BEGIN_PRODUCTS;
#pragma unroll
for (int step = 0; step < 4 * $UNROLL; ++step) {
  const uint terms = PANEL(oldest, step / 4) + step % 4 * 2;
  const ulong left = DESCRIPTOR(terms + thread / 128u % ($TILE_M / 64) * 64 * 8);
  const ulong right = DESCRIPTOR(terms + $TILE_M * 8);
  $add_product;
}
END_PRODUCTS;
//: end
PIN(products, 8 * $VECTORS);
#pragma unroll
for (int i = 0; i < 2 * $VECTORS; ++i) sums[i % 2][i / 2] = vload4(i / 2, products[i % 2]);
