#include "compiler/schedule/attention_candidates.hpp"

#include <algorithm>
#include <bit>

#include "compiler/schedule/access.hpp"
#include "compiler/schedule/matrix_view.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

constexpr size_t kMostCandidates = 32;

int PowerOfTwoUpTo(int64_t count, int limit) {
  return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(count, 1, limit))));
}

class AttentionEnumerator {
 public:
  AttentionEnumerator(const Stage& stage, const ScheduleContext& context)
      : stage_(stage), attention_(std::get<Attention>(stage.core)), view_(stage), context_(context) {}

  std::vector<Schedule> Rank() {
    if (context_.IsSerial()) {
      AddForCpu();
    } else if (SuitsMma()) {
      AddMma();
      if (context_.device.has_warpgroups && view_.M() > 16) AddWgmma();
      std::ranges::stable_sort(schedules_, {}, [&](const Schedule& one) { return TensorCoreNs(one); });
      schedules_.resize(std::min(schedules_.size(), kMostCandidates));
    } else {
      AddFma();
    }
    return schedules_;
  }

 private:
  void Add(const AttentionSchedule& schedule) {
    const AttentionLayout layout = AttentionLayout::Of(stage_, schedule, context_.device);
    const bool spills = !context_.IsSerial() && schedule.instruction == Instruction::kFma &&
                        layout.vectors * layout.read * schedule.rows * schedule.width_m >
                            4 * context_.device.Row().vectors_of_sums;
    if (spills || schedule.GroupSize() > context_.device.max_group_size || !FitsLocalMemory(schedule)) return;
    if (std::ranges::find(schedules_, Schedule(schedule)) == schedules_.end())
      schedules_.emplace_back(schedule);
  }

  // The scores of a block fill half of the vector registers.
  void AddForCpu() {
    const int width = PowerOfTwoUpTo(view_.M(), context_.MaxWidth());
    for (const int rows : {view_.M() > width ? 2 : 1, 1}) {
      for (const int keys : {context_.MaxWidth() == 16 || rows == 1 ? 8 : 6, 4}) {
        Add({.width_m = width, .rows = rows, .keys = keys, .staged = 1});
      }
    }
  }

  bool SuitsMma() const {
    constexpr int64_t kLongestRow = 128;
    return context_.device.has_matrix_instructions && context_.device.has_async_copies &&
           context_.device.shuffle == Shuffle::kNvidia && attention_.operands == ir::DataType::kF16 &&
           attention_.depth % 8 == 0 && view_.N() % 8 == 0 &&
           std::max(attention_.depth, view_.N()) <= kLongestRow;
  }

  void AddMma() {
    for (const int rows : {2, 4}) {
      if (rows > 2 && std::max(attention_.depth, view_.N()) > 64) continue;
      for (int items_m = 1; items_m <= 4 && int64_t{items_m - 1} * rows * 8 < view_.M(); ++items_m) {
        for (int split = 1; split * items_m <= 8 && int64_t{split - 1} * 16 < attention_.keys; split *= 2) {
          for (int key_tiles = 1; key_tiles * rows <= 8; key_tiles *= 2) {
            AttentionSchedule schedule{Instruction::kMma, 1, rows, key_tiles, items_m, split, 4};
            while (schedule.staged > 2 && !FitsLocalMemory(schedule)) --schedule.staged;
            Add(schedule);
          }
        }
      }
    }
  }

  void AddWgmma() {
    for (const auto& [items_m, split] : {std::pair(4, 1), std::pair(4, 2), std::pair(8, 1)}) {
      for (const int key_tiles : {4, 6, 7, 8}) Add({Instruction::kWgmma, 1, 2, key_tiles, items_m, split, 2});
    }
  }

  // Beyond what any launch takes. The figures are fitted to an H200.
  double TensorCoreNs(const Schedule& candidate) const {
    const auto& schedule = std::get<AttentionSchedule>(candidate);
    const int64_t groups =
        view_.Batches() * CeilDiv(view_.M(), int64_t{8} * schedule.rows * schedule.items_m);
    const auto waves = static_cast<double>(CeilDiv(groups, context_.device.compute_units));
    const int key_tiles = schedule.keys * schedule.items_k;
    const auto chunks = static_cast<double>(CeilDiv(attention_.keys, int64_t{16} * key_tiles));
    const int subgroups = schedule.items_m * schedule.items_k;
    // Work-groups that share a compute unit fill each other's waits.
    const double turns = CeilDiv(subgroups, 4) * (1 + 0.35 * (waves - 1));
    const double tile_ns = schedule.instruction == Instruction::kWgmma
                               ? 42
                               : 0.6 * static_cast<double>(attention_.depth + view_.N());
    return 150 * waves * subgroups +
           chunks * (190 + turns * schedule.rows * schedule.keys * tile_ns + 40 * waves * key_tiles);
  }

  bool FitsLocalMemory(const AttentionSchedule& schedule) const {
    return AttentionLayout::Of(stage_, schedule, context_.device).local_bytes <=
           (schedule.instruction == Instruction::kWgmma
                ? kWarpgroupLocalBytes
                : static_cast<int64_t>(context_.device.local_memory_bytes));
  }

  void AddFma() {
    const bool roomy = context_.device.Row().has_fast_local_memory;
    const int width = PowerOfTwoUpTo(view_.M(), context_.device.Row().words_in_flight > 0 ? 4 : 2);
    const int64_t row_vectors = CeilDiv(view_.M(), width);
    // With few queries, the work-items spread over the keys.
    const int64_t items_wanted = int64_t{context_.device.compute_units} * context_.GroupSizes().front() / 2;
    const int usual_items_k = std::max(
        PowerOfTwoUpTo(std::min(items_wanted / (view_.Batches() * row_vectors * 2), attention_.keys), 64),
        16);
    for (const int items_k : {usual_items_k, 16, 32, 8, 64}) {
      for (const int group_size : roomy ? std::vector{128, 256, 64} : std::vector{64, 128}) {
        for (const int rows : {1, 2}) {
          const int items_m = PowerOfTwoUpTo(CeilDiv(row_vectors, rows), std::max(group_size / items_k, 1));
          for (const int keys : {PowerOfTwoUpTo(CeilDiv(attention_.keys, items_k),
                                                context_.device.Row().words_in_flight > 0 ? 4 : 2),
                                 2}) {
            if (rows <= row_vectors)
              Add({Instruction::kFma, width, rows, keys, items_m, items_k, roomy && items_m >= 4 ? 1 : 0});
          }
        }
      }
    }
  }

  const Stage& stage_;
  const Attention& attention_;
  MatrixView view_;
  const ScheduleContext& context_;
  std::vector<Schedule> schedules_;
};

}  // namespace

AttentionLayout AttentionLayout::Of(const Stage& stage, const AttentionSchedule& schedule,
                                    const DeviceProfile& device) {
  const int64_t depth = std::get<Attention>(stage.core).depth;
  const int64_t n = MatrixView(stage).N();
  AttentionLayout layout;
  int64_t floats = 0;
  if (schedule.instruction != Instruction::kFma) {
    layout.tile_m = schedule.items_m * schedule.rows * 8;
    layout.split_k = schedule.items_k;
    layout.result_pitch = n | 8;
    const int64_t chunk = int64_t{schedule.items_k} * schedule.keys * 16;
    const int64_t chunks = CeilDiv(std::get<Attention>(stage.core).keys, chunk);
    floats = std::min<int64_t>(schedule.staged, chunks) * chunk * (RoundUp(depth, 64) + RoundUp(n, 64)) / 2 +
             layout.tile_m * RoundUp(depth, 64) / 2;
  } else {
    const bool serial = device.Row().runs_groups_serially;
    layout.tile_m = schedule.items_m * schedule.rows * schedule.width_m;
    layout.result_pitch = n + 1;
    layout.width_d = WidestVector(depth | n, serial ? 8 : 4);
    // A CPU broadcasts a scalar from memory for free.
    layout.read = serial ? 1 : layout.width_d;
    layout.items_n = PowerOfTwoUpTo(n / layout.read, schedule.items_k);
    layout.split_k = schedule.items_k / layout.items_n;
    layout.vectors = static_cast<int>(CeilDiv(n / layout.read, layout.items_n));
    layout.at_once = serial ? std::max(WidestVector(n, schedule.keys), 1) : layout.vectors;
    const int64_t block = int64_t{schedule.items_k} * schedule.keys;
    layout.staged_pitch = (std::max(depth, n) / layout.width_d | 1) * layout.width_d;
    layout.staged_floats = schedule.staged == 0 ? 0 : RoundUp(block * layout.staged_pitch, 16);
    floats = layout.staged_floats + layout.tile_m * (depth + block + schedule.items_k + 3);
  }
  layout.local_bytes = std::max(floats, int64_t{layout.split_k} * layout.tile_m * layout.result_pitch) *
                       int64_t{sizeof(float)};
  return layout;
}

std::vector<Schedule> AttentionSchedules(const Stage& stage, const ScheduleContext& context) {
  return AttentionEnumerator(stage, context).Rank();
}

}  // namespace clfuse
