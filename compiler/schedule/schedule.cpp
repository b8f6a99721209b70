#include "compiler/schedule/schedule.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace clfuse {

int TileSchedule::StepK() const {
  if (instruction == Instruction::kWgmma) return 64;
  return path == OperandPath::kComputed ? 4 : width_k * ALanes();
}

int TileSchedule::BReads() const {
  if (instruction == Instruction::kInner) return width_n;
  return instruction == Instruction::kMma ? 2 : StepK() / (instruction == Instruction::kDot ? 4 : 1);
}

int TileSchedule::StagedPitch() const {
  // An odd number of steps puts the rows that are read together into different banks.
  return instruction == Instruction::kMma ? split_k * unroll * ALanes() : split_k * unroll | 1;
}

int64_t TileSchedule::ChunkBytes(int64_t sum_bytes) const {
  if (instruction == Instruction::kWgmma) return int64_t{TileM() + TileN()} * unroll * StepK() * 2;
  const int64_t element_bytes = instruction == Instruction::kMma    ? 16 / width_k
                                : instruction == Instruction::kHalf ? 2
                                : instruction == Instruction::kDot  ? 1
                                                                    : sum_bytes;
  return (int64_t{TileM()} * StagedPitch() * width_k + int64_t{TileN()} * split_k * unroll * StepK()) *
         element_bytes;
}

int TileSchedule::Ring() const {
  constexpr int64_t kRingBytes = 48 << 10;
  if (ring != 0) return ring;
  if (path != OperandPath::kPipelined) return 2;
  return static_cast<int>(std::clamp<int64_t>(kRingBytes / ChunkBytes(sizeof(float)), 2, 4));
}

int64_t TileSchedule::LocalBytes(int64_t k, int64_t sum_bytes) const {
  const int64_t partial_sums =
      split_k == 1 ? 0 : int64_t{TileM()} * (split_k + 1) * items_n * width_n * sum_bytes;
  int64_t operands = IsStaged() ? Ring() * ChunkBytes(sum_bytes) : 0;
  if (instruction == Instruction::kWgmma)
    operands = std::min<int64_t>(ring, CeilDiv(k, int64_t{StepK()} * unroll)) * ChunkBytes(sum_bytes);
  if (path == OperandPath::kComputed) operands = TileM() * (RoundUp(k, int64_t{4} * split_k) + 4) * sum_bytes;
  return std::max(partial_sums, operands);
}

int GroupSizeOf(const Schedule& schedule) {
  if (const auto* map = std::get_if<MapSchedule>(&schedule)) return map->group_size;
  if (const auto* rows = std::get_if<RowSchedule>(&schedule)) return rows->group_size;
  if (const auto* attention = std::get_if<AttentionSchedule>(&schedule)) return attention->GroupSize();
  return std::get<TileSchedule>(schedule).GroupSize();
}

}  // namespace clfuse
