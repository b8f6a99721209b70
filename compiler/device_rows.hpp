#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace clfuse {

// Names a row. No code but the table tests it.
enum class DeviceFamily : uint8_t {
  kCpu,
  kNvidia,
  kMali,
  kAdreno,
  kOtherGpu,
  kMaliBifrost,
  kAdreno6xx,
  kIntel,
  kAmd,
  kOtherMobile
};

// Round figures, which only have to rank alternatives. Work is counted as in passes/cost.hpp.
struct DeviceSpeeds {
  double launch_ns = 0;
  // From one stage of a kernel to the next.
  double barrier_ns = 0;
  // Of one compute unit, in a kernel that is not tiled.
  double work_per_ns = 1;
  // Memory's speed is the first, and the second for each compute unit.
  double bytes_per_ns = 0;
  double bytes_per_ns_per_unit = 0;
  // The products that a tiled contraction makes of each operand that it reads.
  double operand_reuse = 1;
  // The same for a left operand that is computed into local memory first.
  double computed_reuse = 1;
  // The work of rounding a float to a half, where no instruction does it.
  double rounding_work = 0;
};

// Which estimate of schedule/tile_cost.cpp ranks a contraction's tiles.
enum class TileModel : uint8_t { kVectorRegisters, kSmallCores, kSubgroupSchedulers };

// What clfuse knows of a family of devices, beyond what their drivers say.
struct DeviceRow {
  DeviceFamily family = DeviceFamily::kOtherGpu;
  // For the option DeviceFamily and tuning files: a family, and after a hyphen an older generation of it.
  std::string_view name;
  // Lower-case texts between bars, one of which the device's name or vendor holds. The longest match wins.
  std::string_view marks{};

  // A typical member, which stands in when another device runs this family's schedules.
  struct Typical {
    int compute_units = 1;
    int max_group_size = 256;
    size_t local_memory_bytes = 32 << 10;
    int float_vector_width = 1;
    bool has_dot_product = false;
  } typical;
  // A driver that reports more than these is not believed.
  int most_compute_units = 4096;
  int most_group_size = 4096;

  DeviceSpeeds speeds;
  // A launch that is expected to take longer is cut into several. Zero is no limit.
  double longest_launch_ns = 0;

  // Whether a work-group is best made of one work-item, which loops over wide vectors on one core.
  bool runs_groups_serially = false;
  // The usual one first.
  std::array<int, 3> group_sizes{};
  TileModel tile_model = TileModel::kSubgroupSchedulers;
  // The vectors of sums that a work-item holds without spilling.
  int vectors_of_sums = 16;
  // The registers that it has left for the loads of further steps.
  int words_in_flight = 128;
  // The terms that one step sums as halves. More save conversions, and take registers.
  int half_terms_in_step = 8;
  // The same where the guards of a window take registers too.
  int half_terms_in_window_step = 8;
  // A macro of prelude.cl that goes on kernels with tiles.
  std::string_view tile_attribute{};
  // The work-items that one compute unit needs to hide the time of loads, for kSmallCores.
  int items_to_hide_loads = 256;
  // Whether the driver's compiler can be left to take addresses out of loops, and to order a window's taps.
  bool compiler_optimizes = false;
  // A tile leaves room in a compute unit's local memory for this many work-groups.
  int groups_in_local_memory = 1;
  // A kernel begins by fetching each tensor of weights up to this size into the last cache.
  size_t most_prefetched_bytes = 0;
  // Whether local memory is faster than the cache.
  bool has_fast_local_memory = true;
  // A map needs this many vectors for each compute unit before its work-items take two each.
  int vectors_to_tile_maps = 0;
  // Whether Winograd's form was measured to be faster.
  bool winograd_pays = false;
  // Whether CL_MEM_USE_HOST_PTR makes a copy, although the memory is shared.
  bool copies_host_pointers = false;
  // Whether kernels may hold PTX, for dp4a and mma.sync. The learned advisor was trained on such devices.
  bool takes_ptx = false;
};

std::span<const DeviceRow> DeviceRows();
inline const DeviceRow& RowOf(DeviceFamily family) { return DeviceRows()[static_cast<size_t>(family)]; }
// Without the generation, as reports have it.
inline std::string_view NameOf(DeviceFamily family) {
  return RowOf(family).name.substr(0, RowOf(family).name.find('-'));
}

// The row for a device that is no CPU, by what its driver calls it.
const DeviceRow& RecognizeGpu(std::string_view name, std::string_view vendor);

}  // namespace clfuse
