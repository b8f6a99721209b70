#pragma once

#include <cstddef>
#include <cstdint>

#include "compiler/device_rows.hpp"

namespace clfuse {

// The ways to multiply and add four bytes at once. kPortable is plain arithmetic, which gains nothing: it
// lets the schedules of devices that have an instruction run on those that do not.
enum class DotProduct : uint8_t { kNone, kPortable, kKhronos, kArm, kNvidia };

// How the work-items of a subgroup pass each other values: cl_khr_subgroup_shuffle, cl_intel_subgroups, or
// PTX.
enum class Shuffle : uint8_t { kNone, kKhronos, kIntel, kNvidia };

// How a work-group waits for earlier ones, as megakernels need. kPortable assumes more than OpenCL promises,
// and only lets them be tested on a CPU.
enum class GroupCounter : uint8_t { kNone, kPortable, kNvidia };

// PTX allows the target sm_90a this much, whatever the driver reports.
inline constexpr int64_t kWarpgroupLocalBytes = 227 << 10;

// All that the compiler knows of a device. Plain data, so that any device's schedules can run on any other.
struct DeviceProfile {
  DeviceFamily family = DeviceFamily::kOtherGpu;
  int compute_units = 1;
  int max_group_size = 64;
  size_t local_memory_bytes = 1024;
  size_t max_argument_bytes = 256;
  size_t max_allocation_bytes = size_t{128} << 20;
  // CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT
  int float_vector_width = 1;
  // CL_FP_FMA and CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
  bool has_fma = false;
  bool has_exact_division = false;
  // NVIDIA's cp.async, from compute capability 8.0.
  bool has_async_copies = false;
  // A plan that uses one of these runs only after a probe has confirmed it.
  DotProduct dot_product = DotProduct::kNone;
  // NVIDIA's mma.sync, for halves and tf32.
  bool has_matrix_instructions = false;
  // The wgmma of compute capability 9.0. A kernel with it may have kWarpgroupLocalBytes of local memory.
  bool has_warpgroups = false;
  GroupCounter group_counter = GroupCounter::kNone;
  Shuffle shuffle = Shuffle::kNone;
  // cl_khr_fp16
  bool has_half = false;
  // The embedded profile has `long` only with cles_khr_int64.
  bool has_long = true;

  const DeviceRow& Row() const { return RowOf(family); }
  // By the specification of CL_DEVICE_MAX_PARAMETER_SIZE.
  size_t MaxArguments() const { return max_argument_bytes <= 1024 ? 128 : 255; }
};

}  // namespace clfuse
