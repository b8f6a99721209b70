#pragma once

#include <cstdint>
#include <string>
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
};

// For rows.cl.
struct RowSchedule {
  int max_width = 1;
  int64_t rows_per_group = 1;
  // A power of two.
  int group_size = 1;
};

// For the contraction skeletons. A work-group is `items` x `bands` x `split` work-items. It computes
// `bands * rows` rows by `items * vectors * width` columns, and `split` work-items share each sum.
struct TileSchedule {
  // The advisor's trees know these by number, so a new one goes last.
  enum class Kind : uint8_t {
    // Operands go from global memory straight to registers.
    kRegisters,
    // The work-group fetches them together, through local memory.
    kStaged,
    // As kRegisters, multiplied by NVIDIA's matrix instructions.
    kMatrix,
    // As kRegisters, for bytes and a dot-product instruction.
    kDots,
    // The work-group first computes its rows of the left operand, whole, into local memory.
    kChained,
  };

  Kind kind = Kind::kRegisters;
  // Columns in a vector, and terms of the sum that one read of the left operand brings.
  int width = 1;
  int depth = 1;
  // Of one work-item.
  int rows = 1;
  int vectors = 1;
  int items = 1;
  int bands = 1;
  int split = 1;
  // Reads of a work-item in flight together; for kStaged, its steps between two barriers.
  int unroll = 1;

  int GroupRows() const { return bands * rows; }
  int GroupColumns() const { return items * vectors * width; }
  int GroupSize() const { return items * bands * split; }
  // The terms that one step covers. Four work-items make one step of a matrix instruction.
  int StepDepth() const { return kind == Kind::kMatrix ? 4 * depth : kind == Kind::kChained ? 4 : depth; }
  // For sums of `terms` terms and `value_bytes` bytes.
  int64_t LocalBytes(int64_t terms, int64_t value_bytes) const;
};

using Schedule = std::variant<MapSchedule, RowSchedule, TileSchedule>;

int GroupSizeOf(const Schedule& schedule);
// Tuning files hold this text, so a schedule keeps its spelling.
std::string Describe(const Schedule& schedule);

}  // namespace clfuse
