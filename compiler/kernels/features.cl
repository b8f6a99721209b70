// What a plan's prelude gains for each optional feature that it uses.
//: matrix_instructions
#define MMA(shape_and_types, upper, lower, a_upper, a_lower, b)                                                  \
  asm("mma.sync.aligned." shape_and_types ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"((upper)[0]), "+f"((upper)[1]), "+f"((lower)[0]), "+f"((lower)[1])                                   \
      : "r"((a_upper)[0]), "r"((a_lower)[0]), "r"((a_upper)[1]), "r"((a_lower)[1]), "r"((b)[0]), "r"((b)[1]))
#define MMA_F16(upper, lower, a_upper, a_lower, b) MMA("m16n8k16.row.col.f32.f16.f16", upper, lower, a_upper, a_lower, b)
#define MMA_TF32(upper, lower, a_upper, a_lower, b) MMA("m16n8k8.row.col.f32.tf32.tf32", upper, lower, a_upper, a_lower, b)
#define PACK_HALVES(word, low, high) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low))
#define PERMUTE_BYTES(word, low, high, order) asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(order))
// Sixteen bytes from global to local memory, or zeros. Every GPU with the instructions above has these.
#define COPY_ASYNC(to, from, is_wanted) \
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(size_t)(to)), "l"((ulong)(from)), \
               "r"((is_wanted) ? 16 : 0))
#define END_COPIES asm volatile("cp.async.commit_group;")
#define AWAIT_COPIES_BUT(batches) asm volatile("cp.async.wait_group %0;" ::"n"(batches) : "memory")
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
