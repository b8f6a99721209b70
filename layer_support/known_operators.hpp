#pragma once

#include <string>
#include <vector>

namespace clfuse::lowering {

// The operators that have a rule, for the manual. Without those that Arm NN inserts itself.
std::vector<std::string> KnownOperators();

}  // namespace clfuse::lowering
