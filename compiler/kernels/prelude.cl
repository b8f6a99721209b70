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
// PoCL's erf takes half as long as the product before it, and Mesa's spills that product's sums. The quotient is
// fitted for the least relative error below 3.92, from where erf rounds to 1. It keeps within OpenCL's 16 ulp.
#ifdef cl_nv_pragma_unroll
#define ERF(x) erf(x)
#else
#define QUINTIC(s, c0, c1, c2, c3, c4, c5) (c0 + s * (c1 + s * (c2 + s * (c3 + s * (c4 + s * c5)))))
#define ERF_QUOTIENT(x, s) \
  (x * QUINTIC(s, 1.12837911f, 0.190407291f, 0.0527488366f, 0.00376565405f, 0.000284883805f, 2.05008405e-6f) / \
   QUINTIC(s, 1.0f, 0.502076805f, 0.114109457f, 0.0149692902f, 0.00116254494f, 3.80917409e-5f))
#define ERF(x) ((fabs(x) >= 3.92f) | (fabs(ERF_QUOTIENT(x, (x * x))) > 1.0f) ? sign(x) : ERF_QUOTIENT(x, (x * x)))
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
