#pragma once

#include <map>
#include <memory>

#include "compiler/schedule/chooser.hpp"
#include "runtime/device.hpp"
#include "support/options.hpp"

namespace clfuse {

struct Measurements {
  // 0 unless another candidate is clearly faster.
  size_t fastest = 0;
  // Of each candidate that built, ran and gave the output of candidate 0.
  std::map<size_t, double> microseconds;
};

// Times the first `count` candidates on seeded data, in the driver's own memory and on a queue of its own.
// Throws only if candidate 0 fails.
Measurements MeasureCandidates(const std::shared_ptr<Device>& device, const Options& options,
                               const ScheduleChoice& choice, size_t count);

}  // namespace clfuse
