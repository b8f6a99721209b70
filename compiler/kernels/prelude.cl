// Products and sums are contracted only where the IR says so, which keeps each layer's rounding.
#pragma OPENCL FP_CONTRACT OFF
// The tasks that share a launch are the branches of one choice. PoCL 3.1 miscompiles barriers in such branches,
// and stores wrong sums or out of bounds, unless further barriers keep the branches apart.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define END_TASK barrier(CLK_LOCAL_MEM_FENCE)
#define OR_ELSE barrier(CLK_LOCAL_MEM_FENCE);
#else
#define END_TASK
#define OR_ELSE else
#endif
