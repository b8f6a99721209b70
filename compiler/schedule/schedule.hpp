#pragma once

#include <cstdint>
#include <variant>

namespace clfuse {

// For map.cl.
struct MapSchedule {
  // Elements in a vector, along the last axis.
  int width = 1;
  // Neighbouring vectors of one work-item along the axis before that. They share a window's loads.
  int tile = 1;
  // Tiles of one work-item, one after another.
  int repeats = 1;
  int group_size = 1;

  bool operator==(const MapSchedule&) const = default;
};

// For rows.cl.
struct RowSchedule {
  int max_width = 1;
  int rows_per_group = 1;
  // A power of two.
  int group_size = 1;

  bool operator==(const RowSchedule&) const = default;
};

// How a tile's operands arrive: kernels/path_*.cl.
enum class OperandPath : uint8_t {
  // From global memory straight to registers.
  kDirect,
  // The work-group fetches them together, through local memory.
  kStaged,
  // The work-group first computes its rows of the left operand, whole, into local memory. For kFma only.
  kComputed,
  // As kStaged, but with NVIDIA's asynchronous copies, which keep several chunks on their way.
  kPipelined,
};

// What multiplies them: kernels/multiply_*.cl.
enum class Instruction : uint8_t {
  kFma,
  // Four bytes by four.
  kDot,
  // NVIDIA's mma.sync.
  kMma,
  // Halves, with cl_khr_fp16. The products of a step are summed as halves, and the steps as floats.
  kHalf,
  // Floats again, but a right fragment is adjacent terms of one column.
  kInner,
  // Hopper's wgmma, for halves. Its path is kPipelined, in a form of its own: path_warpgroup.cl.
  kWgmma,
};

// For tile.cl, which explains the terms. A work-group is `items_m` x `items_n` x `split_k` work-items.
struct TileSchedule {
  OperandPath path = OperandPath::kDirect;
  Instruction instruction = Instruction::kFma;
  // Columns in a vector, and terms of the sum that one read of the left operand brings.
  int width_n = 1;
  int width_k = 1;
  // Of one work-item.
  int rows = 1;
  int vectors = 1;
  int items_n = 1;
  int items_m = 1;
  int split_k = 1;
  // Steps of a work-item in flight together; if staged, its steps between two barriers.
  int unroll = 1;
  // For kWgmma: the chunks in local memory.
  int ring = 0;

  bool operator==(const TileSchedule&) const = default;

  int TileM() const { return items_m * rows; }
  int TileN() const { return items_n * vectors * width_n; }
  int GroupSize() const { return items_n * items_m * split_k; }

  bool UsesTensorCores() const {
    return instruction == Instruction::kMma || instruction == Instruction::kWgmma;
  }
  int ALanes() const { return UsesTensorCores() ? 4 : 1; }
  int SubgroupM() const { return UsesTensorCores() ? 8 : 1; }
  // The work-items that read different right fragments in a step.
  int BLanes() const { return items_n * SubgroupM(); }
  // The terms that one step covers.
  int StepK() const;
  int BReads() const;
  bool IsStaged() const { return path == OperandPath::kStaged || path == OperandPath::kPipelined; }
  // path_staged.cl's A_PITCH, the bytes of one chunk of both operands, and RING.
  int StagedPitch() const;
  int64_t ChunkBytes(int64_t sum_bytes) const;
  int Ring() const;
  // For sums of `k` terms and `sum_bytes` bytes.
  int64_t LocalBytes(int64_t k, int64_t sum_bytes) const;
};

// What the instruction fixes. `items_m` is 32 for each warpgroup along M.
inline constexpr TileSchedule kWarpgroupTile{.path = OperandPath::kPipelined,
                                             .instruction = Instruction::kWgmma,
                                             .width_n = 4,
                                             .width_k = 8,
                                             .rows = 2,
                                             .items_n = 4,
                                             .items_m = 32};

// For attention_fma.cl and attention_mma.cl. With kMma and kWgmma the items are subgroups, and `keys` counts
// sixteens.
struct AttentionSchedule {
  Instruction instruction = Instruction::kFma;
  // Queries in a vector.
  int width_m = 1;
  // Of one work-item: vectors of queries, and keys of a block.
  int rows = 1;
  int keys = 1;
  int items_m = 1;
  int items_k = 1;
  // The blocks of keys and values in local memory, if they go through it.
  int staged = 0;

  bool operator==(const AttentionSchedule&) const = default;

  int GroupSize() const { return items_m * items_k * (instruction == Instruction::kFma ? 1 : 32); }
};

using Schedule = std::variant<MapSchedule, RowSchedule, TileSchedule, AttentionSchedule>;

int GroupSizeOf(const Schedule& schedule);

}  // namespace clfuse
