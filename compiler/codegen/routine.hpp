#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/plan.hpp"

namespace clfuse {

// The text of a launch's work. It becomes a kernel of its own, or a member of a megakernel. Either declares
// `launched_group`, which counts the routine's work-groups.
struct Routine {
  struct LocalArray {
    std::string_view type;
    std::string name;
    int64_t elements = 0;
    int64_t bytes = 0;
    int64_t alignment = 64;
  };

  int group_size = 1;
  std::string_view attribute{};
  // One for each of the launch's blocks and scalars.
  std::vector<std::string> parameters{};
  std::vector<LocalArray> arrays{};
  // Declarations, for both of the following.
  std::string opening{};
  // Statements that touch only weights, and so need not wait for earlier launches.
  std::string prefetches{};
  std::string body{};

  Kernel AsKernel() const;
};

}  // namespace clfuse
