// The device's limits. REAL is a vector type, and MULTIPLY_ADD is fma or mad.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// Eight independent chains of STEPS multiply-adds. The store keeps them alive, and never happens.
kernel void multiply(global REAL* unused, float number) {
  const REAL factor = (REAL)(number);
  REAL sums[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) sums[i] = unused[i] + (REAL)((float)(get_local_id(0) + i));
  for (int step = 0; step < STEPS; step += 4) {
#pragma unroll
    for (int i = 0; i < 32; ++i) sums[i % 8] = MULTIPLY_ADD(sums[i % 8], factor, factor);
  }
  const REAL total = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
  if (any(total == -factor)) unused[8] = total;
}

// From the second half of the buffer to the first.
kernel void copy(global REAL* data) { data[get_global_id(0)] = data[get_global_size(0) + get_global_id(0)]; }

kernel void nothing(global REAL* data) {
  if (get_global_id(0) == 1) data[0] = data[1];
}
