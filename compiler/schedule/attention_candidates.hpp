#pragma once

#include "compiler/schedule/candidates.hpp"

namespace clfuse {

// What follows from an attention's sizes and its schedule. kernels/attention*.cl explain the terms.
struct AttentionLayout {
  int tile_m = 1;
  int split_k = 1;
  int width_d = 1;
  int read = 1;
  int items_n = 1;
  int vectors = 1;
  int at_once = 1;
  int64_t staged_pitch = 0;
  int64_t staged_floats = 0;
  int64_t result_pitch = 0;
  int64_t local_bytes = 0;

  static AttentionLayout Of(const Stage& stage, const AttentionSchedule& schedule,
                            const DeviceProfile& device);
};

// RankSchedules for attention. None if its rows are too long for the device's local memory.
std::vector<Schedule> AttentionSchedules(const Stage& stage, const ScheduleContext& context);

}  // namespace clfuse
