// Products and sums are contracted only where the IR says so, which keeps each layer's rounding.
#pragma OPENCL FP_CONTRACT OFF
// A vector in global memory. On a CPU this is as fast as an aligned one, so one kernel serves all tensors.
#define AT_ANY_ALIGNMENT(qualifier, type, address) \
  ((__global qualifier struct __attribute__((packed, may_alias)) { type vector; }*)(address))->vector
#define DIVIDE(a, b) ((a) / (b))
#define SQRT(a) sqrt(a)
#define INTEGER_MULTIPLY_ADD(a, b, c) (a * b + c)
// The test fails for zeros, infinities and NaN, whose steps mean nothing.
#define CORRECTED(estimate, step) (fabs(step) < fabs(estimate) ? estimate + step : estimate)
// For floats of `n` lanes. Adding a number 2^13 times as large rounds off the bits that a half lacks.
#define HALF_ROUNDER(x, n) as_float##n(max(as_uint##n(x) & 0x7f800000u, 0x38800000u) + 0x06800000u)
#define ROUND_TO_HALF(x, n) \
  copysign(fabs(x) >= 65520.0f ? (float##n)(INFINITY) : fabs(x) + HALF_ROUNDER(x, n) - HALF_ROUNDER(x, n), x)
#define ROUND_TO_BFLOAT(x, n) \
  as_float##n((x != x ? as_uint##n(x) | 0x400000u : as_uint##n(x) + 0x7fffu + (as_uint##n(x) >> 16 & 1u)) & 0xffff0000u)
// NVIDIA's compiler drops OpenCL's own prefetch, and divides the numbers of work-items as if they could be negative.
#ifdef cl_nv_pragma_unroll
#define NOT_NEGATIVE(number) ((number) & 0x3fffffff)
#define PREFETCH_LINE(address) asm volatile("prefetch.global.L2 [%0];" ::"l"((ulong)(address)))
#else
#define NOT_NEGATIVE(number) (number)
#define PREFETCH_LINE(address) prefetch(address, 1)
#endif
// Intel's compiler overestimates a tile's registers, and would fall back to subgroups of eight.
#ifdef cl_intel_required_subgroup_size
#define IN_SUBGROUPS_OF_16 __attribute__((intel_reqd_sub_group_size(16)))
#else
#define IN_SUBGROUPS_OF_16
#endif
// The tasks that share a launch are the branches of one choice. PoCL 3.1 miscompiles barriers in such branches,
// and stores wrong sums or out of bounds, unless further barriers keep the branches apart.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define END_TASK barrier(CLK_LOCAL_MEM_FENCE)
#define OR_ELSE barrier(CLK_LOCAL_MEM_FENCE);
#else
#define END_TASK
#define OR_ELSE else
#endif
