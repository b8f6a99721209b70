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
               .computed_reuse = 2},
    .runs_groups_serially = true,
    .group_sizes = {1, 1, 1},
    .tile_model = TileModel::kVectorRegisters,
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
    .marks = {"nvidia"},
    .typical = {.compute_units = 132, .local_memory_bytes = 48 << 10, .has_dot_product = true},
    // The driver allows every kernel 256, whatever it says of the device.
    .most_group_size = 256,
    .speeds = kDesktopSpeeds,
    .group_sizes = {256, 128, 64},
    .vectors_to_tile_maps = 512,
    .takes_ptx = true,
};

// Estimates from the vendors' guides; nothing here was timed on such a GPU.
constexpr DeviceRow Mobile(DeviceFamily family, std::string_view name, std::array<std::string_view, 2> marks,
                           DeviceRow::Typical typical) {
  return {
      .family = family,
      .name = name,
      .marks = marks,
      .typical = typical,
      // Mesa 25.0's freedreno reports 9999.
      .most_compute_units = 64,
      .speeds = {.launch_ns = 20000,
                 .barrier_ns = 2000,
                 .work_per_ns = 20,
                 .bytes_per_ns = 15,
                 .operand_reuse = 8,
                 .computed_reuse = 8},
      // Linux kills a Panfrost job after 500 ms, and the smallest of these GPUs are far slower than the
      // estimate.
      .longest_launch_ns = 40e6,
      .group_sizes = {64, 128, 32},
      .tile_model = TileModel::kSmallCores,
      .vectors_of_sums = 4,
      .unrolls_k = false,
      .has_fast_local_memory = false,
      .copies_host_pointers = true,
  };
}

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
    kCpu, kNvidia,
    Mobile(DeviceFamily::kMali, "mali", {"mali", "immortalis"},
           {.compute_units = 4, .max_group_size = 384, .float_vector_width = 4, .has_dot_product = true}),
    Mobile(DeviceFamily::kAdreno, "adreno", {"adreno", "qualcomm"},
           {.compute_units = 6, .max_group_size = 1024}),
    kOtherGpu};

}  // namespace

std::span<const DeviceRow> DeviceRows() { return kRows; }

const DeviceRow& RecognizeGpu(std::string_view name, std::string_view vendor) {
  const std::string words = ToLower(name) + " " + ToLower(vendor);
  const auto is_mentioned = [&](std::string_view mark) {
    return !mark.empty() && words.find(mark) != std::string::npos;
  };
  const auto row = std::ranges::find_if(
      kRows, [&](const DeviceRow& one) { return std::ranges::any_of(one.marks, is_mentioned); });
  return row != kRows.end() ? *row : RowOf(DeviceFamily::kOtherGpu);
}

}  // namespace clfuse
