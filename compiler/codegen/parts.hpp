#pragma once

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/codegen/packing.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

// Each fills the skeleton that its kind of schedule is for.
KernelPart GenerateMap(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer);
KernelPart GenerateScatter(const Stage& stage, const MapSchedule& schedule, KernelWriter& writer);
KernelPart GenerateAttention(const Stage& stage, const AttentionSchedule& schedule, KernelWriter& writer);
KernelPart GenerateRows(const Task& task, const RowSchedule& schedule, const Buffers& buffers,
                        KernelWriter& writer);
// The prologue of a tile of `tile_m` of its `rows` rows, where `group` counts such tiles.
KernelPart GeneratePrologue(const std::vector<Stage>& stages, int64_t rows, int tile_m, KernelWriter& writer);
KernelPart GenerateTiles(const Task& task, const TileSchedule& schedule, Packer& packer,
                         KernelWriter& writer);

// Begins the kernel with a prefetch of the weights that `task` reads, where that suits the device. They are
// the writer's uses from `first_use` on.
void AddPrefetches(const Task& task, size_t first_use, KernelWriter& writer);

}  // namespace clfuse
