#include "compiler/device_rows.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace clfuse {
namespace {

// Measured with PoCL on x86-64. Its contractions read the left operand without vectors.
constexpr DeviceRow kCpu{
    .family = DeviceFamily::kCpu,
    .name = "cpu",
    .typical = {.compute_units = 8, .max_group_size = 4096, .float_vector_width = 8},
    .speeds = {.launch_ns = 15000,
               .barrier_ns = 20,
               .work_per_ns = 25,
               .bytes_per_ns = 20,
               .operand_reuse = 16,
               .computed_reuse = 2,
               .rounding_work = 7},
    .runs_groups_serially = true,
    .group_sizes = {1, 1, 1},
    .tile_model = TileModel::kVectorRegisters,
    .compiler_optimizes = true,
    .winograd_pays = true,
};

// Measured on an H100.
constexpr DeviceSpeeds kDesktopSpeeds{.launch_ns = 5000,
                                      .barrier_ns = 1000,
                                      .work_per_ns = 90,
                                      .bytes_per_ns_per_unit = 15,
                                      .operand_reuse = 8,
                                      .computed_reuse = 32};

constexpr DeviceRow kNvidia{
    .family = DeviceFamily::kNvidia,
    .name = "nvidia",
    .marks = "nvidia",
    .typical = {.compute_units = 132, .local_memory_bytes = 48 << 10, .has_dot_product = true},
    // The driver allows every kernel 256, whatever it says of the device.
    .most_group_size = 256,
    .speeds = kDesktopSpeeds,
    .group_sizes = {256, 128, 64},
    .compiler_optimizes = true,
    .most_prefetched_bytes = 12 << 20,
    .vectors_to_tile_maps = 512,
    .takes_ptx = true,
};

// None of the GPUs below has been timed. Their speeds follow from the lanes and clocks that the vendors
// publish, and their register budgets from the listings of scripts/offline-gpu. CLBlast's tuned products use
// no local memory on them.
constexpr DeviceRow Mobile(DeviceFamily family, std::string_view name, std::string_view marks,
                           DeviceRow::Typical typical, double work_per_ns) {
  return {
      .family = family,
      .name = name,
      .marks = marks,
      .typical = typical,
      // Mesa 25.0's freedreno reports 9999.
      .most_compute_units = 64,
      .speeds = {.launch_ns = 20000,
                 .barrier_ns = 2000,
                 .work_per_ns = work_per_ns,
                 .bytes_per_ns = 15,
                 .operand_reuse = 8,
                 .computed_reuse = 8},
      // Linux kills a Panfrost job after 500 ms, and the smallest of these GPUs are far slower than the
      // estimate.
      .longest_launch_ns = 40e6,
      .group_sizes = {64, 128, 32},
      .tile_model = TileModel::kSmallCores,
      .vectors_of_sums = 4,
      .words_in_flight = 0,
      .has_fast_local_memory = false,
      .copies_host_pointers = true,
  };
}

constexpr DeviceRow::Typical kTypicalMali{
    .compute_units = 4, .max_group_size = 384, .float_vector_width = 4, .has_dot_product = true};

constexpr DeviceRow Bifrost() {
  // The spaces tell a G31 from a G310.
  DeviceRow row =
      Mobile(DeviceFamily::kMaliBifrost, "mali-bifrost",
             "mali-g31 |mali-g51 |mali-g52 |mali-g71 |mali-g72 |mali-g76 |mali-t", kTypicalMali, 10);
  row.typical.compute_units = 2;
  row.half_terms_in_window_step = 4;
  return row;
}

// A compute unit is an execution unit of 8 lanes and 7 threads, whose 128 registers hold 64 floats for each
// of 16 work-items. Memory is the host's.
constexpr DeviceRow kIntel{
    .family = DeviceFamily::kIntel,
    .name = "intel",
    .marks = "intel",
    .typical = {.compute_units = 96, .local_memory_bytes = 64 << 10, .has_dot_product = true},
    .speeds = {.launch_ns = 10000,
               .barrier_ns = 1000,
               .work_per_ns = 7,
               .bytes_per_ns = 50,
               .operand_reuse = 8,
               .computed_reuse = 4},
    .group_sizes = {64, 128, 256},
    .tile_model = TileModel::kSmallCores,
    .vectors_of_sums = 4,
    .words_in_flight = 0,
    .half_terms_in_step = 4,
    .half_terms_in_window_step = 4,
    .tile_attribute = "IN_SUBGROUPS_OF_16",
    .items_to_hide_loads = 112,
    .has_fast_local_memory = false,
    .vectors_to_tile_maps = 128,
};

// A compute unit has 64 lanes. Within 128 registers, each of its halves holds eight subgroups or more.
constexpr DeviceRow kAmd{
    .family = DeviceFamily::kAmd,
    .name = "amd",
    .marks = "advanced micro devices|amd|radeon",
    .typical = {.compute_units = 12, .local_memory_bytes = 64 << 10, .has_dot_product = true},
    .speeds = {.launch_ns = 8000,
               .barrier_ns = 1000,
               .work_per_ns = 70,
               .bytes_per_ns_per_unit = 6,
               .operand_reuse = 8,
               .computed_reuse = 32},
    .group_sizes = {256, 128, 64},
    .vectors_of_sums = 8,
    .words_in_flight = 32,
    .groups_in_local_memory = 4,
    .vectors_to_tile_maps = 512,
};

constexpr DeviceRow kOtherGpu{
    .family = DeviceFamily::kOtherGpu,
    .name = "other",
    .typical = {.compute_units = 16, .local_memory_bytes = 16 << 10},
    .speeds = kDesktopSpeeds,
    .group_sizes = {256, 128, 64},
    .vectors_to_tile_maps = 512,
};

// In the order of DeviceFamily.
constexpr std::array kRows{
    kCpu,
    kNvidia,
    // Valhall and later have 32 lanes to a core or more, and Bifrost 12 to 24.
    Mobile(DeviceFamily::kMali, "mali", "mali|immortalis", kTypicalMali, 20),
    Mobile(DeviceFamily::kAdreno, "adreno", "adreno|qualcomm", {.compute_units = 6, .max_group_size = 1024},
           20),
    kOtherGpu,
    Bifrost(),
    Mobile(DeviceFamily::kAdreno6xx, "adreno-6xx", "adreno(tm) 6|adreno (tm) 6|qualcomm fd6|freedreno fd6",
           {.compute_units = 2, .max_group_size = 1024}, 15),
    kIntel,
    kAmd,
    Mobile(DeviceFamily::kOtherMobile, "mobile", "powervr|imagination|vivante|videocore|v3d|maleoon",
           {.compute_units = 1, .local_memory_bytes = 4 << 10}, 5),
};

}  // namespace

std::span<const DeviceRow> DeviceRows() { return kRows; }

const DeviceRow& RecognizeGpu(std::string_view name, std::string_view vendor) {
  const std::string words = ToLower(vendor) + " " + ToLower(name) + " ";
  const DeviceRow* best = &RowOf(DeviceFamily::kOtherGpu);
  size_t longest = 0;
  for (const DeviceRow& row : kRows) {
    for (const std::string_view mark : Split(row.marks, '|')) {
      if (mark.size() <= longest || words.find(mark) == std::string::npos) continue;
      best = &row;
      longest = mark.size();
    }
  }
  return *best;
}

}  // namespace clfuse
