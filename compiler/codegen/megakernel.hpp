#pragma once

#include <span>
#include <utility>
#include <vector>

#include "compiler/codegen/routine.hpp"

namespace clfuse {

// A launch that may yet join a megakernel.
struct RoutineLaunch {
  Routine routine;
  // As a kernel of its own. Equal names mean equal routines.
  Kernel alone;
  Launch launch;
  bool is_short = false;
};

// Returns the kernel that runs `members` in turn, and its launch. `counter` is a kCounter block.
std::pair<Kernel, Launch> JoinIntoMegakernel(std::span<const RoutineLaunch> members,
                                             const std::vector<Block>& blocks, size_t counter);

}  // namespace clfuse
