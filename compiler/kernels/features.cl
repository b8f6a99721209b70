// What a plan's prelude gains for each optional feature that it uses.
//: matrix_instructions
#define MMA(shape_and_types, upper, lower, a_upper, a_lower, b)                                                  \
  asm("mma.sync.aligned." shape_and_types ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"((upper)[0]), "+f"((upper)[1]), "+f"((lower)[0]), "+f"((lower)[1])                                   \
      : "r"((a_upper)[0]), "r"((a_lower)[0]), "r"((a_upper)[1]), "r"((a_lower)[1]), "r"((b)[0]), "r"((b)[1]))
#define MMA_F16(upper, lower, a_upper, a_lower, b) MMA("m16n8k16.row.col.f32.f16.f16", upper, lower, a_upper, a_lower, b)
#define MMA_TF32(upper, lower, a_upper, a_lower, b) MMA("m16n8k8.row.col.f32.tf32.tf32", upper, lower, a_upper, a_lower, b)
#define PACK_HALVES(word, low, high) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low))
// Without the care for results below 2^-126, which triples its cost.
#define FAST_EXP2(x) ({ float power; asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x)); power; })
// Four matrices of 8 by 8 halves from local memory. Each work-item names one of their lines.
#define LOAD_MATRICES(order, words, line) \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"((words)[0]), "=r"((words)[1]), "=r"((words)[2]), "=r"((words)[3]) : "r"((uint)(size_t)(line)) : "memory")
#define ANY_IN_SUBGROUP(condition) ({ \
    uint any; \
    asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, 0xffffffff; selp.u32 %0, 1, 0, p;}" \
                 : "=r"(any) : "r"((uint)(condition))); \
    any; })
//: async_copies
// Sixteen bytes from global to local memory, or zeros.
#define COPY_ASYNC(to, from, is_wanted) \
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(size_t)(to)), "l"((ulong)(from)), \
               "r"((is_wanted) ? 16 : 0))
#define END_COPIES asm volatile("cp.async.commit_group;")
#define AWAIT_COPIES_BUT(batches) asm volatile("cp.async.wait_group %0;" ::"n"(batches) : "memory")
// A panel is lines of eight fragments in local memory, which are shuffled so that any eight lines fill all banks.
#define IN_PANEL(line, fragment) ((line) * 8 + ((fragment) ^ (line)) % 8)
// The row that a line holds, and the column or key. In this order, a work-item's results are neighbours.
#define HELD_BY(line) ((line) / 16 * 16 + (line) % 8 * 2 + (line) / 8 % 2)
#define HELD_IN_PAIRS_BY(line) ((line) / 16 * 16 + (line) % 8 / 2 * 4 + (line) / 8 % 2 * 2 + (line) % 2)
//: warpgroups
// runtime/warpgroup_target.hpp explains the mark.
#define ON_SM_90A "//sm_90a "
// wgmma's name for a panel in the scratch that starts on a multiple of 1024 bytes, from one of its fragments on.
#define DESCRIPTOR(fragment) as_ulong((uint2)(((uint)(size_t)scratch >> 4) + 0x10000 + (fragment), 0x40000040))
// Before the barrier after which wgmma reads what work-items have put into local memory.
#define PUBLISH_PANELS asm volatile(ON_SM_90A "fence.proxy.async.shared::cta;" ::: "memory")
#define BEGIN_PRODUCTS asm volatile(ON_SM_90A "wgmma.fence.sync.aligned;" ::: "memory")
#define END_PRODUCTS asm volatile(ON_SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory")
#define AWAIT_PRODUCTS_BUT(batches) asm volatile(ON_SM_90A "wgmma.wait_group.sync.aligned %0;" ::"n"(batches) : "memory")
// Keeps the compiler from moving a use of these floats across the statements above.
#define PIN(floats, count) \
  _Pragma("unroll") for (int pinned = 0; pinned < (count); ++pinned) asm volatile("" : "+f"(((float*)(floats))[pinned]))
//: portable_counter
#define PEEK(counter) atomic_add(counter, 0)
#define ACQUIRE(counter) PEEK(counter)
#define PAUSE
#define COUNT(counter, period) if (atomic_inc(counter) == period - 1) atomic_xchg(counter, 0)
#define RELEASE_AND_COUNT(counter, period) COUNT(counter, period)
//: nvidia_counter
#define READ_COUNTER(order, counter) ({ \
    uint count; \
    asm volatile("ld." order ".gpu.global.u32 %0, [%1];" : "=r"(count) : "l"((ulong)(counter)) : "memory"); \
    count; })
#define RAISE_COUNTER(order, counter, period) \
  asm volatile("red." order ".gpu.global.inc.u32 [%0], %1;" ::"l"((ulong)(counter)), "r"(period - 1) : "memory")
#define PEEK(counter) READ_COUNTER("relaxed", counter)
#define ACQUIRE(counter) READ_COUNTER("acquire", counter)
#define PAUSE asm volatile("nanosleep.u32 20;")
#define COUNT(counter, period) RAISE_COUNTER("relaxed", counter, period)
#define RELEASE_AND_COUNT(counter, period) RAISE_COUNTER("release", counter, period)
//: native_exp
// PTX specifies its error, which is a few units in the last place and grows with the argument.
#define exp(x) native_exp(x)
//: arm_dot
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
//: half
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
//: nvidia_shuffle
#define SUBGROUP_SIZE 32
#define THREAD_BY_SUBGROUPS get_local_id(0)
#define SHUFFLE_XOR(word, distance) ({                                                                       \
    uint received;                                                                                           \
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(received) : "r"(word), "r"(distance)); \
    received; })
//: subgroups
// OpenCL leaves it to the driver which work-items make a subgroup, so kernels number them by subgroup.
#define SUBGROUP_SIZE get_max_sub_group_size()
#define THREAD_BY_SUBGROUPS (get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id())
//: khronos_shuffle
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define SHUFFLE_XOR(word, distance) sub_group_shuffle_xor(word, distance)
//: intel_shuffle
#define SHUFFLE_XOR(word, distance) intel_sub_group_shuffle_xor(word, distance)
