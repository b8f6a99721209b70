#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/plan.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

// How a convolution of 3x3 is computed.
enum class Algorithm : uint8_t { kDirect, kWinograd };

using Candidate = std::variant<Schedule, Algorithm>;

// Null unless the candidate is a tile.
inline const TileSchedule* TileOf(const Candidate& candidate) {
  return std::get_if<TileSchedule>(std::get_if<Schedule>(&candidate));
}

// One kernel's worth of work, and the ways to run it.
struct ScheduleChoice {
  // Names the work by its shapes and arithmetic: equal for equal work in any model and process. One word.
  std::string key;
  // The legal ones, the most promising first.
  std::vector<Candidate> candidates;
  // A plan that does only this work with that candidate, beside whatever shares its launch. All candidates
  // have the same inputs and outputs. Any input values are safe, and with equal inputs all give equal
  // outputs, but for the order of float sums.
  std::function<Plan(size_t candidate)> trial;
  // What a learned advisor would know of a candidate, as "name=value ...". Null where there is none.
  std::function<std::string(size_t candidate)> features{};
};

class ScheduleChooser {
 public:
  virtual ~ScheduleChooser() = default;
  // Returns an index into `choice.candidates`; 0 keeps the compiler's own pick.
  virtual size_t Choose(const ScheduleChoice& choice) = 0;
};

}  // namespace clfuse
